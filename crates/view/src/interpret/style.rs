//! The graphic state that SGR sets.

use ttyward_grammar::{Csi, Param, Params};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Color {
    #[default]
    Default,
    Palette(u8),
    Rgb(u8, u8, u8),
}

/// A style in one word: the foreground and the flags in its low half, and the background in the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Style(u64);

/// What an SGR does to any style.
#[derive(Clone, Copy, Default)]
pub(crate) struct StyleDelta {
    keep: u64,
    set: u64,
}

/// The bits of a colour that say how it looks: its RGB and a flag, or a number that a theme decides.
const LOOK: u64 = (1 << 25) - 1;
const IS_RGB: u64 = 1 << 24;
/// The RGB is that of an entry of the palette.
const FROM_PALETTE: u64 = 1 << 25;
const FOREGROUND: u64 = LOOK | FROM_PALETTE;
const BACKGROUND: u64 = FOREGROUND << 32;
/// The two defaults are different colours, and the sixteen basic ones come after them.
const DEFAULT_BACKGROUND: u64 = 1 << 32;
const FIRST_BASIC: u64 = 2;

impl Color {
    fn code(self) -> u64 {
        let rgb =
            |[red, green, blue]: [u8; 3]| u64::from(u32::from_be_bytes([1, red, green, blue]));
        match self {
            Self::Default => 0,
            Self::Palette(index @ ..16) => FIRST_BASIC + u64::from(index),
            Self::Palette(index) => FROM_PALETTE | rgb(fixed_rgb(index)),
            Self::Rgb(red, green, blue) => rgb([red, green, blue]),
        }
    }

    fn of_code(code: u64) -> Self {
        let [_, red, green, blue] = (code as u32).to_be_bytes();
        let step = |level: u8| level.saturating_sub(55) / 40;
        if code & FROM_PALETTE != 0 {
            let in_cube = 16 + 36 * step(red) + 6 * step(green) + step(blue);
            let is_grey = fixed_rgb(in_cube) != [red, green, blue];
            Self::Palette(if is_grey { 232 + (red - 8) / 10 } else { in_cube })
        } else if code & IS_RGB != 0 {
            Self::Rgb(red, green, blue)
        } else {
            blue.checked_sub(FIRST_BASIC as u8).map_or(Self::Default, Self::Palette)
        }
    }
}

/// The colour of an entry of the palette from 16 on, which no theme changes.
pub(crate) fn fixed_rgb(index: u8) -> [u8; 3] {
    match index {
        232.. => [8 + 10 * (index - 232); 3],
        _ => [36, 6, 1].map(|unit| match (index - 16) / unit % 6 {
            0 => 0,
            level => 55 + 40 * level,
        }),
    }
}

impl Default for Style {
    #[inline]
    fn default() -> Self {
        Self(DEFAULT_BACKGROUND)
    }
}

impl Style {
    pub(crate) const BOLD: u64 = 1 << 26;
    pub(crate) const ITALIC: u64 = 1 << 27;
    pub(crate) const UNDERLINE: u64 = 1 << 28;
    const CONCEAL: u64 = 1 << 63;

    pub(crate) fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    pub(crate) fn colors(self) -> [Color; 2] {
        [self.0, self.0 >> 32].map(|half| Color::of_code(half & FOREGROUND))
    }

    pub(crate) fn with_colors(self, foreground: Color, background: Color) -> Self {
        self.after(StyleDelta::NONE.foreground(foreground).background(background))
    }

    pub(crate) fn concealed(self, is_concealed: bool) -> Self {
        self.after(StyleDelta::NONE.flag(Self::CONCEAL, is_concealed))
    }

    #[inline(always)]
    pub(crate) fn after(self, delta: StyleDelta) -> Self {
        Self(self.0 & delta.keep | delta.set)
    }

    /// Whether a person could not read text in this style.
    #[inline(always)]
    pub(crate) fn hides(self) -> bool {
        self.has(Self::CONCEAL) || (self.0 ^ self.0 >> 32) & LOOK == 0
    }

    pub(crate) fn has_colours_of(self, other: Self) -> bool {
        (self.0 ^ other.0) & (LOOK | LOOK << 32 | Self::CONCEAL) == 0
    }
}

impl StyleDelta {
    pub(crate) const NONE: Self = Self { keep: u64::MAX, set: 0 };

    #[inline]
    fn field(self, field: u64, value: u64) -> Self {
        Self { keep: self.keep & !field, set: self.set & !field | value }
    }

    fn flag(self, flag: u64, is_on: bool) -> Self {
        self.field(flag, if is_on { flag } else { 0 })
    }

    #[inline]
    fn foreground(self, color: Color) -> Self {
        self.field(FOREGROUND, color.code())
    }

    #[inline]
    fn background(self, color: Color) -> Self {
        self.field(BACKGROUND, (color.code() << 32).max(DEFAULT_BACKGROUND))
    }

    /// What `sgr` does, and whether some terminal ignores it or reads it another way.
    pub(crate) fn of(sgr: &Csi<'_>) -> (Self, bool) {
        // tmux drops a sequence past either of these.
        const MOST_BYTES: usize = 62;
        const MOST_PARAMS: usize = 22;
        // Most set one thing, with a number of two digits at most.
        let short = match *sgr.body {
            [] => Some(0),
            [ones @ b'0'..=b'9'] => Some(ones - b'0'),
            [tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Some(10 * (tens - b'0') + (ones - b'0')),
            _ => None,
        };
        if let Some(code) = short.filter(|code| !matches!(code, 38 | 48 | 58)) {
            return (Self::NONE.then(code.into(), None, None), sgr.malformed);
        }
        let has_subparams = sgr.body.iter().fold(false, |any, &byte| any | (byte == b':'));
        let mut is_disputed = sgr.malformed
            || sgr.body.len() > MOST_BYTES
            || (sgr.body.len() >= MOST_PARAMS && sgr.params().count() > MOST_PARAMS);
        let (mut delta, mut params) = (Self::NONE, sgr.params());
        while let Some(param) = params.next() {
            let code = param.value();
            let subparam = if has_subparams { param.subparams().next() } else { None };
            let color = matches!(code, 38 | 48 | 58).then(|| extended(param, &mut params));
            is_disputed |= match color {
                Some(color) => color.is_none(),
                None => code == u16::MAX || (code != 4 && subparam.is_some()),
            };
            delta = delta.then(code, subparam, color.flatten());
        }
        (delta, is_disputed)
    }

    /// This, and then the attribute `code`, with the first number after its `:` and its colour.
    #[inline(always)]
    fn then(self, code: u16, subparam: Option<u16>, color: Option<Color>) -> Self {
        let basic = |first: u16| Color::Palette((code - first) as u8);
        match (code, color) {
            (0, _) => Self { keep: 0, set: Style::default().0 },
            (1 | 22, _) => self.flag(Style::BOLD, code == 1),
            (3 | 23, _) => self.flag(Style::ITALIC, code == 3),
            (4 | 24, _) => self.flag(Style::UNDERLINE, code == 4 && subparam != Some(0)),
            (8 | 28, _) => self.flag(Style::CONCEAL, code == 8),
            (30..=37, _) => self.foreground(basic(30)),
            (40..=47, _) => self.background(basic(40)),
            (90..=97, _) => self.foreground(basic(90 - 8)),
            (100..=107, _) => self.background(basic(100 - 8)),
            // A transparent colour, and one with an alpha channel.
            (38, _) if matches!(subparam, Some(1 | 6)) => self.flag(Style::CONCEAL, true),
            (38, Some(color)) => self.foreground(color),
            (48, Some(color)) => self.background(color),
            (39, _) => self.foreground(Color::Default),
            (49, _) => self.background(Color::Default),
            // An underline's colour is not shown, but its numbers are not attributes.
            _ => self,
        }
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

#[test]
fn every_entry_of_the_palette_comes_back_from_a_style() {
    for color in (0..=255).map(Color::Palette).chain([Color::Default, Color::Rgb(0, 0, 0)]) {
        let style = Style::default().with_colors(color, color);
        assert_eq!((style.colors(), style.hides()), ([color; 2], color != Color::Default));
    }
}
