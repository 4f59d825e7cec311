//! The graphic state that SGR sets.

use ttyward_grammar::{Csi, Param, Params};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Color {
    #[default]
    Default,
    Palette(u8),
    Rgb(u8, u8, u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Style {
    pub(crate) foreground: Color,
    pub(crate) background: Color,
    pub(crate) bold: bool,
    pub(crate) italic: bool,
    pub(crate) underline: bool,
    pub(crate) conceal: bool,
}

impl Color {
    /// The same colour, as RGB if it is one of the palette's entries that no theme changes.
    #[inline]
    pub(crate) fn resolved(self) -> Self {
        match self {
            Self::Palette(index @ 232..) => {
                let grey = 8 + 10 * (index - 232);
                Self::Rgb(grey, grey, grey)
            }
            Self::Palette(index @ 16..) => {
                let [red, green, blue] = [36, 6, 1].map(|unit| match (index - 16) / unit % 6 {
                    0 => 0,
                    level => 55 + 40 * level,
                });
                Self::Rgb(red, green, blue)
            }
            other => other,
        }
    }
}

impl Style {
    /// Whether a person could not read text in this style.
    #[inline]
    pub(crate) fn hides(&self) -> bool {
        self.conceal
            || (self.background != Color::Default
                && self.foreground.resolved() == self.background.resolved())
    }

    pub(crate) fn has_colours_of(self, other: Self) -> bool {
        PackedStyle::of(self).0 == PackedStyle::of(other).0
    }

    pub(crate) fn apply(&mut self, sgr: &Csi<'_>) {
        let mut params = sgr.params();
        while let Some(param) = params.next() {
            match param.value() {
                0 => *self = Self::default(),
                1 => self.bold = true,
                3 => self.italic = true,
                4 => self.underline = param.subparams().next() != Some(0),
                8 => self.conceal = true,
                22 => self.bold = false,
                23 => self.italic = false,
                24 => self.underline = false,
                28 => self.conceal = false,
                code @ 30..=37 => self.foreground = Color::Palette(code as u8 - 30),
                code @ 40..=47 => self.background = Color::Palette(code as u8 - 40),
                code @ 90..=97 => self.foreground = Color::Palette(code as u8 - 90 + 8),
                code @ 100..=107 => self.background = Color::Palette(code as u8 - 100 + 8),
                // A transparent colour, and one with an alpha channel.
                38 if matches!(param.subparams().next(), Some(1 | 6)) => self.conceal = true,
                38 => self.foreground = extended(param, &mut params).unwrap_or(self.foreground),
                48 => self.background = extended(param, &mut params).unwrap_or(self.background),
                // An underline colour is not shown, but its numbers are not attributes.
                58 => _ = extended(param, &mut params),
                39 => self.foreground = Color::Default,
                49 => self.background = Color::Default,
                _ => {}
            }
        }
    }
}

/// Whether some terminal ignores an SGR, or reads it another way.
#[inline]
pub(crate) fn is_disputed(sgr: &Csi<'_>) -> bool {
    // tmux drops a sequence past either of these.
    const MOST_BYTES: usize = 62;
    const MOST_PARAMS: usize = 22;
    if sgr.malformed || sgr.body.len() > MOST_BYTES || sgr.params().count() > MOST_PARAMS {
        return true;
    }
    let mut params = sgr.params();
    while let Some(param) = params.next() {
        let is_sound = match param.value() {
            38 | 48 | 58 => extended(param, &mut params).is_some(),
            4 => true,
            code => code < u16::MAX && param.subparams().next().is_none(),
        };
        if !is_sound {
            return true;
        }
    }
    false
}

/// The part of a style that decides whether text can be read, in one word: the foreground, the
/// background above it, and the conceal flag at the top.
#[derive(Clone, Copy)]
pub(crate) struct PackedStyle(u64);

/// What an SGR does to any style.
#[derive(Clone, Copy, Default)]
pub(crate) struct StyleDelta {
    keep: u64,
    set: u64,
}

impl PackedStyle {
    const FIELDS: [u64; 3] = [0xffff_ffff, 0x7fff_ffff << 32, 1 << 63];

    pub(crate) fn of(style: Style) -> Self {
        // The two defaults are different colours.
        let code = |color: Color, default| match color.resolved() {
            Color::Default => u32::from_be_bytes([0, 0, 0, default]),
            Color::Palette(index) => u32::from_be_bytes([1, 0, 0, index]),
            Color::Rgb(red, green, blue) => u32::from_be_bytes([2, red, green, blue]),
        };
        let [foreground, background] =
            [code(style.foreground, 0), code(style.background, 1)].map(u64::from);
        Self(foreground | background << 32 | u64::from(style.conceal) << 63)
    }

    pub(crate) fn style(self) -> Style {
        let color = |code: u64| match (code as u32 & 0x7fff_ffff).to_be_bytes() {
            [1, _, _, index] => Color::Palette(index),
            [2, red, green, blue] => Color::Rgb(red, green, blue),
            _ => Color::Default,
        };
        let (foreground, background) = (color(self.0), color(self.0 >> 32));
        Style { foreground, background, conceal: self.0 >> 63 == 1, ..Style::default() }
    }

    #[inline(always)]
    pub(crate) fn after(self, delta: StyleDelta) -> Self {
        Self(self.0 & delta.keep | delta.set)
    }

    #[inline(always)]
    pub(crate) fn hides(self) -> bool {
        self.0 >> 63 == 1 || self.0 as u32 == (self.0 >> 32) as u32
    }
}

impl StyleDelta {
    pub(crate) const NONE: Self = Self { keep: u64::MAX, set: 0 };

    /// A field is set if it comes out the same from two styles that have nothing in common.
    pub(crate) fn of(sgr: &Csi<'_>) -> Self {
        let (foreground, background) = (Color::Palette(0), Color::Palette(0));
        let other = Style { foreground, background, conceal: true, ..Style::default() };
        let [one, other] = [Style::default(), other].map(|mut style| {
            style.apply(sgr);
            PackedStyle::of(style).0
        });
        let keep: u64 =
            PackedStyle::FIELDS.iter().filter(|&field| (one ^ other) & field != 0).sum();
        Self { keep, set: one & !keep }
    }
}

/// The colour after 38, 48 or 58, in either the `:` or the `;` form. Where the numbers make no
/// colour, they are left in `rest`, as tmux then reads them as attributes.
fn extended(param: Param<'_>, rest: &mut Params<'_>) -> Option<Color> {
    match param.subparams().count() {
        0 => {
            let mut after = rest.clone();
            let found = color(&mut after.by_ref().map(Param::value));
            if found.is_some() {
                *rest = after;
            } else {
                rest.next();
            }
            found
        }
        // The long form has a colour space between the 2 and the components.
        5.. if param.subparams().next() == Some(2) => {
            color(&mut [2].into_iter().chain(param.subparams().skip(2)))
        }
        _ => color(&mut param.subparams()),
    }
}

fn color(numbers: &mut impl Iterator<Item = u16>) -> Option<Color> {
    let form = numbers.next()?;
    let mut component = || numbers.next().and_then(|number| u8::try_from(number).ok());
    match form {
        5 => component().map(Color::Palette),
        2 => {
            let (red, green, blue) = (component(), component(), component());
            Some(Color::Rgb(red?, green?, blue?))
        }
        _ => None,
    }
}
