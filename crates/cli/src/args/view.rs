//! The flags that choose a view, for `run` and `clean`.

use ttyward::{CrPolicy, Encoding, Options, Size, View};

use crate::args::choices::choice;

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
    ("screen", View::Screen, "What a terminal ends up showing, with its scrollback"),
];

const CR_POLICIES: &[(&str, CrPolicy, &str)] = &[
    ("last", CrPolicy::Last, "Keep the last frame of the line"),
    ("newline", CrPolicy::Newline, "Make each frame a line"),
    ("escape", CrPolicy::Escape, "Show the CR as a marker"),
];

#[derive(clap::Args)]
#[command(next_help_heading = "View")]
pub(crate) struct ViewArgs {
    /// How bytes are shown [default: readable, or screen in `run --pty`]
    #[arg(long, value_parser = choice(VIEWS), ignore_case = true)]
    view: Option<View>,
    /// What a carriage return that ends no line does
    #[arg(long, value_name = "POLICY", value_parser = choice(CR_POLICIES), ignore_case = true, default_value = "last")]
    cr: CrPolicy,
    /// A WHATWG label such as shift_jis, a code page such as cp850, or `guess` [default: UTF-8, or UTF-16 after its BOM]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,
    /// Read every C1 code as a control, as an 8-bit terminal does
    #[arg(long)]
    eight_bit: bool,
    /// The terminal's size, from 2x1 to 500x200. If it is given, the readable view follows wraps [default: 120x40]
    #[arg(long, value_name = "COLSxROWS")]
    size: Option<Size>,
    /// In the screen view, give the final rows only, as they stand
    #[arg(long)]
    visible: bool,
    /// In the screen view, treat LF as CR LF, as for a log that no terminal wrote
    #[arg(long)]
    onlcr: bool,
}

impl ViewArgs {
    pub(crate) fn options(&self, default: View) -> Options {
        let options = Options::new(self.view.unwrap_or(default))
            .cr(self.cr)
            .encoding(self.encoding.unwrap_or_default())
            .eight_bit(self.eight_bit)
            .visible(self.visible)
            .onlcr(self.onlcr);
        match self.size {
            Some(size) => options.size(size),
            None => options,
        }
    }
}
