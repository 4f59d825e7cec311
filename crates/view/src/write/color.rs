//! The SGR that the color view writes, and the colours that it refuses.

use std::fmt::Write;

use crate::interpret::style::{Color, Style};

pub(crate) const RESET: &str = "\x1b[0m";

/// The least contrast that a colour needs with a black background, and with a white one.
const MIN_CONTRAST_ALONE: f32 = 1.6;
/// The least contrast that a foreground needs with an explicit background.
const MIN_CONTRAST_PAIRED: f32 = 2.5;

/// `style` without what could make its text vanish.
pub(crate) fn legible(style: Style) -> Style {
    let style = Style { conceal: false, ..style };
    let Some(foreground) = luminance(style.foreground) else {
        return Style { background: Color::Default, ..style };
    };
    if luminance(style.background)
        .is_some_and(|background| contrast(foreground, background) >= MIN_CONTRAST_PAIRED)
    {
        return style;
    }
    let visible = match style.foreground {
        // Themes pick the sixteen basic colours: hues to be read, greys to serve as backgrounds.
        Color::Palette(index @ 0..16) => !matches!(index, 0 | 7 | 8 | 15),
        _ => contrast(foreground, 0.0).min(contrast(foreground, 1.0)) >= MIN_CONTRAST_ALONE,
    };
    Style {
        foreground: if visible { style.foreground } else { Color::Default },
        background: Color::Default,
        ..style
    }
}

/// Writes the SGR that sets `style` from any state.
pub(crate) fn paint(style: Style, out: &mut String) {
    out.push_str("\x1b[0");
    for (on, code) in [(style.bold, ";1"), (style.italic, ";3"), (style.underline, ";4")] {
        if on {
            out.push_str(code);
        }
    }
    for (color, base) in [(style.foreground, 30), (style.background, 40)] {
        _ = match color {
            Color::Default => Ok(()),
            Color::Palette(index @ 0..8) => write!(out, ";{}", base + index),
            Color::Palette(index @ 8..16) => write!(out, ";{}", base + 52 + index),
            Color::Palette(index) => write!(out, ";{};5;{index}", base + 8),
            Color::Rgb(red, green, blue) => write!(out, ";{};2;{red};{green};{blue}", base + 8),
        };
    }
    out.push('m');
}

/// Whether `text` starts with an SGR that [`paint`] could have written for a legible style.
pub(crate) fn is_own_sgr(text: &str) -> bool {
    const LONGEST: usize = 64;
    let Some(end) = text.bytes().take(LONGEST).position(|byte| byte == b'm') else { return false };
    let mut style = Style::default();
    ttyward_grammar::Parser::default().feed(&text.as_bytes()[..=end], &mut |event, _| {
        if let ttyward_grammar::Event::Csi(sgr) = event {
            style.apply(&sgr);
        }
    });
    let mut own = String::new();
    paint(legible(style), &mut own);
    own == text[..=end]
}

fn contrast(one: f32, other: f32) -> f32 {
    (one.max(other) + 0.05) / (one.min(other) + 0.05)
}

/// Relative luminance, with xterm's palette.
fn luminance(color: Color) -> Option<f32> {
    const BASIC: [u32; 16] = [
        0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f,
        0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
    ];
    let rgb = match color.resolved() {
        Color::Default => return None,
        Color::Rgb(red, green, blue) => [red, green, blue],
        Color::Palette(index) => [16, 8, 0].map(|shift| (BASIC[usize::from(index)] >> shift) as u8),
    };
    let [red, green, blue] = rgb.map(|component| (f32::from(component) / 255.0).powf(2.2));
    Some(0.2126 * red + 0.7152 * green + 0.0722 * blue)
}
