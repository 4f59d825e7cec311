//! Counts of what a view removed or replaced.

macro_rules! counts {
    ($($(#[$doc:meta])+ $name:ident,)+) => {
        /// What a view removed or replaced. Each sequence is counted under one key.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema), serde(default))]
        #[non_exhaustive]
        pub struct Removed {
            $(
                $(#[$doc])+
                #[cfg_attr(feature = "serde", serde(skip_serializing_if = "is_zero"))]
                pub $name: u64,
            )+
        }

        impl std::ops::Add for Removed {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                Self { $($name: self.$name + other.$name,)+ }
            }
        }
    };
}

counts! {
    /// Control sequences, such as colours and cursor moves.
    csi,
    /// Other escape sequences.
    esc,
    /// Operating system commands, such as titles and links.
    osc,
    /// Device control strings.
    dcs,
    /// Application program commands.
    apc,
    /// Privacy messages.
    pm,
    /// Start-of-string strings.
    sos,
    /// Single controls other than CR.
    control,
    /// Carriage returns, those of CR LF too.
    carriage_return,
    /// Bytes that are no part of a character.
    invalid_bytes,
    /// Invisible characters that became markers.
    invisible,
    /// Sequences that were broken.
    malformed,
    /// Control strings that had no terminator.
    unterminated,
    /// Frames of a line that were overwritten or erased, redraws too.
    overwritten_frames,
    /// Characters that were concealed.
    hidden_chars,
    /// Byte order marks at the start.
    bom,
    /// Rows that scrolled off, when only the visible ones were asked for.
    scrolled_rows,
    /// Marks of a CI service or of tmux: time stamps, folds, notes and window names.
    marks,
}

#[cfg(feature = "serde")]
fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Removed {
    /// How many sequences, strings, marks and single controls were removed, line ends aside.
    pub fn controls(&self) -> u64 {
        let strings = self.osc + self.dcs + self.apc + self.pm + self.sos + self.unterminated;
        self.csi + self.esc + self.malformed + self.control + self.marks + strings
    }
}
