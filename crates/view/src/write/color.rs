//! The SGR that the color view writes, and the colours that it refuses.

use std::fmt::Write;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use compact_str::CompactString;
use rustc_hash::FxBuildHasher;

use super::Writer;
use super::recent::reused;
use crate::Output;
use crate::interpret::style::{Color, Style, StyleDelta, fixed_rgb};

pub(crate) const RESET: &str = "\x1b[0m";

/// The least contrast that a colour needs with a black background, and with a white one.
const MIN_CONTRAST_ALONE: f32 = 1.6;
/// The least contrast that a foreground needs with an explicit background.
const MIN_CONTRAST_PAIRED: f32 = 2.5;

/// Where the style changes in a text.
#[derive(Clone, Default)]
pub(crate) struct Styles(Vec<(usize, Style)>);

impl Styles {
    /// Gives `style` to the text from `at` on, whatever was said of that before.
    #[inline]
    pub(crate) fn set(&mut self, at: usize, style: Style) {
        while self.0.pop_if(|last| last.0 >= at).is_some() {}
        if self.0.last().is_none_or(|last| last.1 != style) {
            self.0.push((at, style));
        }
    }

    /// How far after `at` each later change lies.
    pub(crate) fn changes_after(&self, at: usize) -> impl Iterator<Item = usize> {
        let first = self.0.partition_point(|change| change.0 <= at);
        self.0[first..].iter().map(move |change| change.0 - at)
    }

    pub(crate) fn at(&self, at: usize) -> Style {
        let changes = &self.0[..self.0.partition_point(|change| change.0 <= at)];
        changes.last().map(|change| change.1).unwrap_or_default()
    }
}

/// Turns the readable view's text and its styles into the color view's.
#[derive(Clone, Default)]
pub(crate) struct Painter {
    pub(crate) out: Output,
    /// How much of the writer's output that has.
    done: usize,
    /// The style that the text is left in.
    painted: Style,
    /// By a hash of a style: the style, its legible form, and the SGR for that.
    known: Vec<(Style, Style, CompactString)>,
}

impl Painter {
    pub(crate) fn start_output(&mut self, shared: Option<Arc<Output>>) {
        if let Some(shared) = shared {
            self.out = reused(shared);
        }
        self.out.clear();
        self.done = 0;
    }

    /// Adds what `writer` has written since, with SGR wherever its style changes. No line end has one.
    pub(crate) fn paint(&mut self, writer: &mut Writer, is_last: bool) {
        let Writer { out: plain, styles, .. } = writer;
        self.out.withheld.append(&mut plain.withheld);
        self.out.unveiled.append(&mut plain.unveiled);
        let mut start = std::mem::replace(&mut self.done, plain.text.len());
        let mut style = Style::default();
        for (end, next) in styles.0.drain(..).chain([(plain.text.len(), style)]) {
            let end = end.clamp(start, plain.text.len());
            while style != Style::default()
                && let Some(len) = memchr::memchr(b'\n', &plain.text.as_bytes()[start..end])
            {
                self.copy(plain, start..start + len, style);
                self.copy(plain, start + len..start + len + 1, Style::default());
                start += len + 1;
            }
            self.copy(plain, start..end, style);
            (start, style) = (end, next);
        }
        if is_last {
            self.switch_to(Style::default());
        }
    }

    #[inline]
    fn copy(&mut self, plain: &Output, range: Range<usize>, style: Style) {
        if range.is_empty() {
            return;
        }
        self.switch_to(style);
        if plain.map.segments.is_empty() {
            self.out.text.0.push_str(&plain.text[range]);
        } else {
            self.out.append_text(plain, range);
        }
    }

    #[inline]
    fn switch_to(&mut self, style: Style) {
        const KNOWN: usize = 64;
        if style == Style::default() {
            if std::mem::take(&mut self.painted) != style {
                self.out.text.0.push_str(RESET);
            }
            return;
        }
        self.known.resize_with(KNOWN, Default::default);
        let known = &mut self.known[FxBuildHasher.hash_one(style) as usize % KNOWN];
        if known.0 != style {
            *known = (style, legible(style), sgr(legible(style)));
        }
        if std::mem::replace(&mut self.painted, known.1) != known.1 {
            self.out.text.0.push_str(&known.2);
        }
    }
}

/// `style` without what could make its text vanish.
fn legible(style: Style) -> Style {
    let (style, [color, background]) = (style.concealed(false), style.colors());
    let Some(foreground) = luminance(color) else {
        return style.with_colors(color, Color::Default);
    };
    if luminance(background)
        .is_some_and(|background| contrast(foreground, background) >= MIN_CONTRAST_PAIRED)
    {
        return style;
    }
    let visible = match color {
        // Themes pick the sixteen basic colours: hues to be read, greys to serve as backgrounds.
        Color::Palette(index @ 0..16) => !matches!(index, 0 | 7 | 8 | 15),
        _ => contrast(foreground, 0.0).min(contrast(foreground, 1.0)) >= MIN_CONTRAST_ALONE,
    };
    style.with_colors(if visible { color } else { Color::Default }, Color::Default)
}

/// The SGR that sets `style` from any state.
fn sgr(style: Style) -> CompactString {
    let mut out = CompactString::const_new("\x1b[0");
    for (flag, code) in [(Style::BOLD, ";1"), (Style::ITALIC, ";3"), (Style::UNDERLINE, ";4")] {
        if style.has(flag) {
            out.push_str(code);
        }
    }
    for (color, base) in style.colors().into_iter().zip([30, 40]) {
        _ = match color {
            Color::Default => Ok(()),
            Color::Palette(index @ 0..8) => write!(out, ";{}", base + index),
            Color::Palette(index @ 8..16) => write!(out, ";{}", base + 52 + index),
            Color::Palette(index) => write!(out, ";{};5;{index}", base + 8),
            Color::Rgb(red, green, blue) => write!(out, ";{};2;{red};{green};{blue}", base + 8),
        };
    }
    out.push('m');
    out
}

/// Whether `text` starts with an SGR that a [`Painter`] could have written for a legible style.
pub(crate) fn is_own_sgr(text: &str) -> bool {
    const LONGEST: usize = 64;
    let Some(end) = text.bytes().take(LONGEST).position(|byte| byte == b'm') else { return false };
    let mut style = Style::default();
    ttyward_grammar::Parser::default().feed(&text.as_bytes()[..=end], &mut |event, _| {
        if let ttyward_grammar::Event::Csi(sgr) = event {
            style = style.after(StyleDelta::of(&sgr).0);
        }
    });
    sgr(legible(style)) == text[..=end]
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
    let rgb = match color {
        Color::Default => return None,
        Color::Rgb(red, green, blue) => [red, green, blue],
        Color::Palette(index @ 16..) => fixed_rgb(index),
        Color::Palette(index) => [16, 8, 0].map(|shift| (BASIC[usize::from(index)] >> shift) as u8),
    };
    let [red, green, blue] = rgb.map(|component| (f32::from(component) / 255.0).powf(2.2));
    Some(0.2126 * red + 0.7152 * green + 0.0722 * blue)
}
