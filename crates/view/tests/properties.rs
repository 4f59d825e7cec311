//! The views' promises, as seeded properties.

mod common;

use common::{hostile, in_chunks, seeded};
use proptest::prelude::*;
use ttyward_view::{CrPolicy, Encoding, Inert, Options, Size, View, clean, decode_strict};

fn options() -> impl Strategy<Value = Options> {
    let view = prop::sample::select(
        &[View::Readable, View::Readable, View::Data, View::Line, View::Color, View::Strict][..],
    );
    let cr = prop::sample::select(
        &[CrPolicy::Last, CrPolicy::Last, CrPolicy::Newline, CrPolicy::Escape][..],
    );
    let label = prop::sample::select(
        &["guess", "shift_jis", "utf-16le", "iso-2022-jp", "gb18030", "big5", "latin1"][..],
    );
    let encoding = prop_oneof![3 => Just(Encoding::default()), 1 => label.prop_map(|label| label.parse().unwrap())];
    let size = prop::option::weighted(0.3, (2..12u16, 1..6u16));
    (view, cr, encoding, prop::bool::weighted(0.1), size).prop_map(
        |(view, cr, encoding, eight_bit, size)| {
            let options =
                Options::new(view).cr(cr).encoding(encoding).eight_bit(eight_bit).trace(true);
            match size {
                Some((cols, rows)) => options.size(Size::new(cols, rows).unwrap()),
                None => options,
            }
        },
    )
}

fn without_sgr(text: &str) -> String {
    let mut parts = text.split("\x1b[0");
    let first = parts.next().unwrap().to_owned();
    first
        + &parts
            .map(|part| {
                part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
                    .strip_prefix('m')
                    .unwrap()
            })
            .collect::<String>()
}

/// Reads `\xNN` without the library's decoder.
fn unescape(text: &str) -> Vec<u8> {
    let mut parts = text.split('\\');
    let mut bytes = parts.next().unwrap().as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(&part.strip_prefix('x').unwrap()[..2], 16).unwrap());
        bytes.extend(part[3..].bytes());
    }
    bytes
}

proptest! {
    #![proptest_config(seeded(6000))]

    #[test]
    fn no_view_emits_a_control(input in hostile(), options in options()) {
        let text = clean(&input, &options).0;
        prop_assert!(Inert::validate(text.to_string()).is_ok());
        let bare = match options.view {
            View::Color => without_sgr(&text),
            View::Data => text.replace("\r\n", ""),
            _ => text.into(),
        };
        let allowed = if matches!(options.view, View::Line | View::Strict) { "" } else { "\t\n" };
        let live = bare.chars().find(|&c| (c.is_control() && !allowed.contains(c)) || "\u{202e}\u{2028}\u{e0067}".contains(c));
        prop_assert_eq!(live, None);
    }

    #[test]
    fn any_chunking_gives_the_same_result(input in hostile(), options in options(), size in 1..12usize) {
        prop_assert_eq!(in_chunks(&input, size, &options), in_chunks(&input, usize::MAX, &options));
    }

    #[test]
    fn strict_round_trips(input in hostile()) {
        let text = clean(&input, &Options::new(View::Strict)).0;
        prop_assert!(text.len() <= 4 * input.len());
        prop_assert_eq!(&unescape(&text), &input);
        prop_assert_eq!(decode_strict(&text), Ok(input));
    }

    #[test]
    fn no_input_forges_a_marker(input in hostile(), options in options().prop_filter("forgeable", |options| options.view != View::Data)) {

        let (output, report) = in_chunks(&input, usize::MAX, &options);
        let text = output.text.as_str();
        prop_assert!(!text.contains('〚') && !text.contains("⟦end"), "{text:?}");
        let hidden = text.split("⟦hidden: ").skip(1).map(|rest| rest.split(' ').next().unwrap().parse::<u64>().unwrap());
        prop_assert_eq!(hidden.sum::<u64>(), report.removed.hidden_chars);
        // A bracket that came from the input would map to less than its whole marker does.
        for (at, _) in text.match_indices('⟦') {
            let end = at + text[at..].find('⟧').unwrap();
            prop_assert!(output.map.sources(at..at + 1).eq(output.map.sources(at..end)), "{text:?}");
        }
    }

    #[test]
    fn color_is_the_readable_view_with_sgr(input in hostile()) {
        let color = clean(&input, &Options::new(View::Color)).0;
        prop_assert_eq!(without_sgr(&color), clean(&input, &Options::default()).0.to_string());
        for line in color.split('\n') {
            prop_assert!(line.rfind('\x1b').is_none_or(|at| line[at..].starts_with("\x1b[0m")), "{line:?}");
        }
    }

    #[test]
    fn cleaning_data_twice_changes_nothing(input in hostile()) {
        let options = Options::new(View::Data);
        let once = clean(&input, &options).0;
        prop_assert_eq!(clean(once.as_bytes(), &options).0, once);
    }

    #[test]
    fn shown_letters_map_to_raw_bytes_that_hold_them(input in hostile()) {
        let (output, _) = in_chunks(&input, usize::MAX, &Options::default().encoding(Encoding::UTF_8).trace(true));
        for (at, letter) in output.text.match_indices('語') {
            let spans: Vec<_> = output.map.sources(at..at + letter.len()).collect();
            prop_assert_eq!(spans.len(), 1);
            let raw = &input[spans[0].start as usize..spans[0].end as usize];
            let is_repeat = raw.starts_with(b"\x1b[3b");
            prop_assert!(is_repeat || String::from_utf8_lossy(raw).contains(letter));
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn lines_past_the_hold_limit_do_not_depend_on_chunks(input in hostile(), options in options(), size in 1000..70_000usize) {
        let line: Vec<u8> = input.into_iter().filter(|byte| !b"\n\r".contains(byte)).chain(*b"\x07text").cycle().take(200_000).collect();
        prop_assert!(in_chunks(&line, size, &options) == in_chunks(&line, usize::MAX, &options));
    }
}
