//! The size of a screen.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// Columns and rows, from 2x1 to 500x200. It parses from `COLSxROWS`, and the default is 120x40.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema),
    serde(try_from = "Unchecked")
)]
pub struct Size {
    cols: u16,
    rows: u16,
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Unchecked {
    cols: u16,
    rows: u16,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for Size {
    type Error = BadSize;

    fn try_from(size: Unchecked) -> Result<Self, BadSize> {
        Self::new(size.cols, size.rows)
    }
}

/// A size cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BadSize {
    /// It is not two numbers with an `x` between them.
    #[error("expected COLSxROWS, such as 120x40")]
    Form,
    /// It is too small or too large.
    #[error("a screen has 2 to 500 columns and 1 to 200 rows")]
    Range,
}

impl Size {
    const COLS: RangeInclusive<u16> = 2..=500;
    const ROWS: RangeInclusive<u16> = 1..=200;

    /// A size, if it is in range.
    pub fn new(cols: u16, rows: u16) -> Result<Self, BadSize> {
        if Self::COLS.contains(&cols) && Self::ROWS.contains(&rows) {
            Ok(Self { cols, rows })
        } else {
            Err(BadSize::Range)
        }
    }

    /// The width.
    pub fn cols(self) -> u16 {
        self.cols
    }

    /// The height.
    pub fn rows(self) -> u16 {
        self.rows
    }
}

impl Default for Size {
    fn default() -> Self {
        Self { cols: 120, rows: 40 }
    }
}

impl FromStr for Size {
    type Err = BadSize;

    fn from_str(text: &str) -> Result<Self, BadSize> {
        let (cols, rows) = text.split_once(['x', 'X']).ok_or(BadSize::Form)?;
        let number = |text: &str| {
            text.trim()
                .parse::<u128>()
                .map(|number| u16::try_from(number).unwrap_or(u16::MAX))
                .map_err(|_| BadSize::Form)
        };
        Self::new(number(cols)?, number(rows)?)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.cols, self.rows)
    }
}
