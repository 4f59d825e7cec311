//! Which characters are invisible, and where real text needs them.

use std::sync::LazyLock;

use icu_properties::props::{
    BidiClass, BidiControl, Emoji, ExtendedPictographic, GeneralCategory, GeneralCategoryGroup,
    Ideographic, JoiningType, Math, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};

/// Combining marks past this many in a row count as invisible.
pub(crate) const MAX_MARKS: usize = 32;
/// How many digits, spaces and signs may stand between a direction mark and right-to-left text.
const RTL_REACH: usize = 16;

const ZWSP: char = '\u{200b}';
const ZWNJ: char = '\u{200c}';
const ZWJ: char = '\u{200d}';
const SKIN_TONES: std::ops::RangeInclusive<char> = '\u{1f3fb}'..='\u{1f3ff}';

/// The tags that follow a black flag for England, Scotland and Wales.
const FLAG_TAGS: [&str; 3] = [
    "\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// Whether `c` shows nothing: it is default-ignorable, a bidi control, or U+2028 or U+2029.
#[inline]
pub fn is_invisible(c: char) -> bool {
    // A test holds these ranges to Unicode's own list.
    match c as u32 {
        code @ ..0x2000 => matches!(
            code,
            0xad | 0x34f | 0x61c | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f
        ),
        code @ ..0xfe00 => {
            matches!(code, 0x200b..=0x200f | 0x2028..=0x202e | 0x2060..=0x206f | 0x3164)
        }
        code @ ..0x1_0000 => matches!(code, 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfff8),
        code => matches!(code, 0x1_bca0..=0x1_bca3 | 0x1_d173..=0x1_d17a | 0xe_0000..=0xe_0fff),
    }
}

/// Whether `c` opens our markers, or looks as if it did.
#[inline]
pub(crate) fn is_bracket(c: char) -> bool {
    matches!(c, crate::Marker::OPEN | '〚')
}

pub(crate) fn is_bidi_control(c: char) -> bool {
    CodePointSetData::new::<BidiControl>().contains(c)
}

pub(crate) fn is_tag(c: char) -> bool {
    matches!(c, '\u{e0000}'..='\u{e007f}')
}

#[inline]
pub(crate) fn is_mark(c: char) -> bool {
    // The ranges spare Latin, symbols, ideographs and Hangul the look-up.
    !matches!(c as u32, ..0x300 | 0x2100..0x2cef | 0x309b..0xa66f | 0xac00..0xfb1e)
        && GeneralCategoryGroup::Mark.contains(category(c))
}

#[inline]
fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

/// Whether `c` is alphabetic. The standard library's own test is slow outside ASCII.
#[inline]
fn is_letter(c: char) -> bool {
    match category(c) {
        letter if GeneralCategoryGroup::Letter.contains(letter) => true,
        // Of the symbols, only those with a letter inside are.
        GeneralCategory::OtherSymbol => {
            matches!(c as u32, 0x24b6..=0x24e9 | 0x1f130..=0x1f189) && c.is_alphabetic()
        }
        GeneralCategory::LetterNumber => true,
        other => GeneralCategoryGroup::Mark.contains(other) && c.is_alphabetic(),
    }
}

#[inline]
pub(crate) fn is_alphanumeric(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    GeneralCategoryGroup::Number.contains(category(c)) || is_letter(c)
}

/// Whether `c` is a letter or a mark.
#[inline]
pub(crate) fn is_in_words(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphabetic() } else { is_mark(c) || is_letter(c) }
}

#[inline]
fn is_pictograph(c: char) -> bool {
    /// A bit for each character of the blocks that hold nearly all emoji.
    static EMOJI_BLOCKS: LazyLock<[u64; 64]> = LazyLock::new(|| {
        let mut bits = [0; 64];
        let all = CodePointSetData::new::<ExtendedPictographic>().iter_ranges().flatten();
        all.filter(|code| code >> 12 == 0x1f).for_each(|code| {
            bits[code as usize / 64 % 64] |= 1 << (code % 64);
        });
        bits
    });
    match c as usize {
        0xaf..0x2000 => false,
        code @ 0x1_f000..0x2_0000 => EMOJI_BLOCKS[code / 64 % 64] >> (code % 64) & 1 == 1,
        _ => CodePointSetData::new::<ExtendedPictographic>().contains(c),
    }
}

/// Whether `text` can stand as it is, whatever surrounds it on its lines. `false` proves nothing.
pub(crate) fn is_ordinary(text: &str) -> bool {
    if text.is_ascii() {
        return true;
    }
    let mut marks = 0;
    text.chars().all(|c| {
        marks = if is_mark(c) { marks + 1 } else { 0 };
        c.is_ascii() || !(marks > MAX_MARKS || c.is_control() || is_bracket(c) || is_invisible(c))
    })
}

/// Whether real text needs the characters at `suspects`, the only ones in `lines` that may be
/// invisible or brackets. The lines have no long run of marks.
pub(crate) fn all_legitimate(lines: &str, suspects: &[usize]) -> bool {
    let mut judged = 0;
    suspects.iter().all(|&at| {
        let Some((before, rest)) = lines.split_at_checked(at) else { return false };
        match rest.chars().next() {
            _ if at < judged || is_common_joiner(before, rest) => true,
            Some(c) if is_invisible(c) => {
                judged = at + Context::between(before, rest).needed(rest);
                judged > at
            }
            c => !c.is_some_and(is_bracket),
        }
    })
}

/// Whether `rest` starts with one of the commonest characters that [`Context::needed`] keeps alone:
/// the selector of a symbol, or a joiner between Arabic letters or between emoji.
#[inline]
fn is_common_joiner(before: &str, rest: &str) -> bool {
    let is_arabic = |c| matches!(c, '\u{620}'..='\u{64a}' | '\u{671}'..='\u{6d3}');
    if let Some(after) = rest.strip_prefix("\u{fe0f}") {
        after.as_bytes().first().is_some_and(u8::is_ascii)
            && before.ends_with(|c| matches!(c, '\u{2190}'..='\u{27bf}'))
    } else if let Some(after) = rest.strip_prefix("\u{200c}") {
        before.ends_with(is_arabic) && after.starts_with(is_arabic)
    } else if let Some(after) = rest.strip_prefix("\u{200d}") {
        before.ends_with(is_pictograph) && after.starts_with(is_pictograph)
    } else {
        false
    }
}

/// What has been shown on the line since its start or its last marker.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    last: Option<char>,
    marks: usize,
    /// How many more neutral characters leave right-to-left text within reach.
    rtl_reach: usize,
}

impl Context {
    /// As much of the context after `before` as the judgement of `rest` depends on.
    fn between(before: &str, rest: &str) -> Self {
        let mut context = Self { last: before.chars().next_back(), ..Self::default() };
        // A direction mark may follow a selector and a joiner.
        if rest.chars().take(3).any(is_direction_mark) {
            let start = before.char_indices().nth_back(RTL_REACH).map_or(0, |(at, _)| at);
            let line = before[start..].rsplit('\n').next().unwrap_or_default();
            line.chars().for_each(|c| context.saw(c));
        }
        context
    }

    /// No earlier character of `text` than these still counts at its end.
    pub(crate) fn saw_ascii(&mut self, text: &str) {
        text[text.len().saturating_sub(RTL_REACH)..].chars().for_each(|c| self.saw(c));
    }

    pub(crate) fn saw(&mut self, c: char) {
        self.last = Some(c);
        self.marks = if is_mark(c) { self.marks + 1 } else { 0 };
        self.rtl_reach = match is_rtl(c) {
            Some(true) => RTL_REACH,
            Some(false) => 0,
            None => self.rtl_reach.saturating_sub(1),
        };
    }

    /// Whether part of the line has been shown already.
    #[inline]
    pub(crate) fn is_continued(&self) -> bool {
        self.last.is_some()
    }

    /// Whether `c` would not be seen here.
    #[inline]
    pub(crate) fn hides(&self, c: char) -> bool {
        is_invisible(c) || (self.marks >= MAX_MARKS && is_mark(c))
    }

    /// How many bytes of the invisible characters that `text` starts with real text needs.
    pub(crate) fn needed(&self, text: &str) -> usize {
        let mut rest = text;
        if let Some(base) = self.last.filter(|&base| !is_invisible(base)) {
            if base == '🏴'
                && let Some(tags) = FLAG_TAGS.iter().find(|tags| text.starts_with(**tags))
            {
                return tags.len();
            }
            rest = skip_if(rest, |c, after| {
                takes_selector(base, c) && !after.starts_with(is_selector)
            });
            rest = skip_if(rest, |c, after| takes_joiner(base, c, after));
        }
        if rest.len() < text.len() || !self.last.is_some_and(is_invisible) {
            rest = skip_if(rest, |c, after| {
                is_direction_mark(c)
                    && !after.starts_with(is_invisible)
                    && (self.rtl_reach > 0 || leads_to_rtl(after))
            });
        }
        text.len() - rest.len()
    }
}

fn skip_if(text: &str, accept: impl FnOnce(char, &str) -> bool) -> &str {
    let mut chars = text.chars();
    match chars.next() {
        Some(c) if accept(c, chars.as_str()) => chars.as_str(),
        _ => text,
    }
}

fn is_direction_mark(c: char) -> bool {
    matches!(c, '\u{200e}' | '\u{200f}' | '\u{61c}')
}

fn is_selector(c: char) -> bool {
    matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}' | '\u{180b}'..='\u{180d}' | '\u{180f}')
}

fn script(c: char) -> Script {
    CodePointMapData::<Script>::new().get(c)
}

fn takes_selector(base: char, selector: char) -> bool {
    let ideograph = || CodePointSetData::new::<Ideographic>().contains(base);
    match selector {
        '\u{fe0e}' | '\u{fe0f}' => {
            // Tools also put it on arrows and ticks that have no emoji form.
            matches!(base, '\u{2190}'..='\u{27bf}')
                || CodePointSetData::new::<Emoji>().contains(base)
        }
        '\u{fe00}'..='\u{fe02}' if !base.is_ascii() => {
            ideograph()
                || CodePointSetData::new::<Math>().contains(base)
                || matches!(base, '\u{2018}'..='\u{201d}' | '\u{3001}' | '\u{3002}' | '\u{ff01}'..='\u{ff1f}')
                || [
                    Script::Myanmar,
                    Script::PhagsPa,
                    Script::Manichaean,
                    Script::EgyptianHieroglyphs,
                ]
                .contains(&script(base))
        }
        // Registered ideographic variants use only the first 32.
        '\u{e0100}'..='\u{e011f}' => ideograph(),
        '\u{180b}'..='\u{180d}' | '\u{180f}' => script(base) == Script::Mongolian,
        _ => false,
    }
}

fn takes_joiner(base: char, joiner: char, after: &str) -> bool {
    if !matches!(joiner, ZWJ | ZWNJ | ZWSP | '\u{180e}') {
        return false;
    }
    if is_pictograph(base) || SKIN_TONES.contains(&base) {
        return joiner == ZWJ && after.starts_with(is_pictograph);
    }
    let single = !after.starts_with(|c| is_invisible(c) && !is_direction_mark(c));
    // Persian joins its suffixes to numbers and Latin words in the same way.
    if joiner == ZWNJ
        && !base.is_whitespace()
        && after.starts_with(|c: char| script(c) == Script::Arabic && is_letter(c))
    {
        return true;
    }
    if !single || !(is_mark(base) || is_letter(base)) {
        return false;
    }
    // Arabic vowel marks belong to no script of their own.
    let cursive = || {
        matches!(base, '\u{600}'..='\u{8ff}')
            || [JoiningType::DualJoining, JoiningType::RightJoining]
                .contains(&CodePointMapData::<JoiningType>::new().get(base))
    };
    let indic = matches!(base, '\u{900}'..='\u{dff}' | '\u{11000}'..='\u{11fff}');
    let unspaced = || {
        [
            Script::Thai,
            Script::Lao,
            Script::Khmer,
            Script::Myanmar,
            Script::Tibetan,
            Script::Javanese,
            Script::Balinese,
            Script::TaiTham,
            Script::NewTaiLue,
            Script::TaiViet,
        ]
        .contains(&script(base))
    };
    match joiner {
        ZWJ | ZWNJ => {
            indic
                || cursive()
                || unspaced()
                || [Script::Hebrew, Script::Tifinagh].contains(&script(base))
        }
        ZWSP => unspaced(),
        '\u{180e}' => script(base) == Script::Mongolian,
        _ => false,
    }
}

/// The direction of a character that has one. A marker's brackets count as left-to-right, so that
/// cleaning a marked text again judges it the same way.
fn is_rtl(c: char) -> Option<bool> {
    match CodePointMapData::<BidiClass>::new().get(c) {
        _ if is_invisible(c) => None,
        _ if is_bracket(c) || c == crate::Marker::CLOSE => Some(false),
        BidiClass::RightToLeft | BidiClass::ArabicLetter | BidiClass::ArabicNumber => Some(true),
        BidiClass::LeftToRight => Some(false),
        _ => None,
    }
}

/// Dates and numbers have direction marks between their parts, so the search passes single ones.
fn leads_to_rtl(text: &str) -> bool {
    let passes = |&(at, c): &(usize, char)| {
        let single_mark =
            is_direction_mark(c) && !text[at + c.len_utf8()..].starts_with(is_invisible);
        single_mark || !(is_invisible(c) || c.is_control())
    };
    text.char_indices().take(RTL_REACH).take_while(passes).find_map(|(_, c)| is_rtl(c))
        == Some(true)
}

#[cfg(test)]
mod tests {
    use icu_properties::props::{DefaultIgnorableCodePoint, EmojiModifier};

    use super::*;

    #[test]
    fn everyday_characters_are_needed() {
        let samples =
            ["⚠\u{fe0f} ", "ه\u{200c}ه", "👩\u{200d}🔧"].map(|it| Vec::from_iter(it.chars()));
        for (sample, c) in samples.iter().flat_map(|it| ('\0'..'\u{20000}').map(move |c| (it, c))) {
            for (base, next) in [(c, sample[2]), (sample[0], c)] {
                let (before, rest) = (base.to_string(), String::from_iter([sample[1], next]));
                let needed = Context::between(&before, &rest).needed(&rest);
                assert!(!is_common_joiner(&before, &rest) || needed == 3, "{before:?} {rest:?}");
            }
        }
    }

    #[test]
    fn the_short_cuts_agree_with_unicode_on_every_character() {
        for c in '\0'..=char::MAX {
            let invisible = CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
                || is_bidi_control(c)
                || matches!(c, '\u{2028}' | '\u{2029}');
            let expected = [
                invisible,
                GeneralCategoryGroup::Mark.contains(category(c)),
                CodePointSetData::new::<ExtendedPictographic>().contains(c),
                CodePointSetData::new::<EmojiModifier>().contains(c),
            ];
            let found = [is_invisible(c), is_mark(c), is_pictograph(c), SKIN_TONES.contains(&c)];
            assert_eq!(found, expected, "{c:?}");
        }
    }
}
