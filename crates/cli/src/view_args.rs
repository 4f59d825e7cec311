//! The flags that choose a view, for `run` and `clean`.

use ttyward::{CrPolicy, Encoding, Options, View};

use crate::args::choice;

const VIEWS: &[(&str, View, &str)] = &[
    ("readable", View::Readable, "Text stays, sequences go, and the rest becomes markers"),
    ("strict", View::Strict, "Printable ASCII stays, and every other byte becomes \\xNN"),
    (
        "data",
        View::Data,
        "For contents that may be written back: CR LF stays, and no edit is applied",
    ),
    ("line", View::Line, "Everything on one line, for a field in a row or a log"),
    ("color", View::Color, "The readable view with safe colours, for a person"),
];

const CR_POLICIES: &[(&str, CrPolicy, &str)] = &[
    ("last", CrPolicy::Last, "Keep the last frame of the line"),
    ("newline", CrPolicy::Newline, "Make each frame a line"),
    ("escape", CrPolicy::Escape, "Show the CR as a marker"),
];

#[derive(clap::Args)]
#[command(next_help_heading = "View")]
pub(crate) struct ViewArgs {
    /// How bytes are shown [default: readable]
    #[arg(long, value_parser = choice(VIEWS))]
    view: Option<View>,
    /// What a carriage return that ends no line does
    #[arg(long, value_name = "POLICY", value_parser = choice(CR_POLICIES), default_value = "last")]
    cr: CrPolicy,
    /// A WHATWG label such as shift_jis, or `guess` [default: UTF-8, or UTF-16 after its BOM]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,
    /// Read every C1 code as a control, as an 8-bit terminal does
    #[arg(long)]
    eight_bit: bool,
}

impl ViewArgs {
    pub(crate) fn options(&self) -> Options {
        Options::new(self.view.unwrap_or_default())
            .cr(self.cr)
            .encoding(self.encoding.unwrap_or_default())
            .eight_bit(self.eight_bit)
    }
}
