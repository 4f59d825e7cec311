//! Whenever a terminal is looked at, the new parts add up to its text.

use std::time::Duration;

use proptest::prelude::*;
use ttyward::{Budget, Look, Run, Size, Until};

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, failure_persistence: None, max_shrink_iters: 4, ..ProptestConfig::default() })]

    /// Each piece ends in a word of its own, so that no line goes on within a word.
    #[test]
    fn nothing_is_missed_or_given_twice(pieces in prop::collection::vec("([a-zé語]{1,9}[ \n]{1,3}){0,12}", 1..12), on_pty: bool) {
        let folder = tempfile::tempdir().unwrap();
        let fifo = folder.path().join("go");
        prop_assert!(Run::new("mkfifo").arg(&fifo).blocking_output().status.success());
        let run = Run::new("cat").arg(&fifo).budget(Budget::Unlimited);
        let terminal = if on_pty { run.pty(Size::new(12, 4).unwrap()) } else { run }.background().unwrap();
        let mut input = std::fs::File::options().write(true).open(&fifo).unwrap();
        let (mut look, mut given) = (Look::default(), String::new());
        look.only_new = true;
        let mut take = || given.extend(terminal.look(&look).lines().filter(|line| !line.starts_with('⟦')));
        for (number, piece) in pieces.iter().enumerate() {
            std::io::Write::write_all(&mut input, format!("{piece}<{number}>").as_bytes()).unwrap();
            let until = Until::text(&format!("<{number}>")).only_new(true);
            prop_assert!(terminal.wait(&until, Duration::from_secs(30)).met);
            take();
        }
        drop(input);
        terminal.wait(&Until::exit(), Duration::from_secs(30));
        take();
        prop_assert_eq!(given.replace(' ', ""), terminal.stop().stdout.text.replace([' ', '\n'], ""));
    }
}
