//! What the frame and the exit code say of a record.

use ttyward_envelope::{Envelope, EvidenceFailure, Origin, State, StoppedBy, Timestamp};
use ttyward_view::{Budget, Inert, Kept, OmittedReason, View, one_line};

fn finished(stdout: &str, budget: Budget) -> Envelope {
    let id = "7f3a9c21d4e8".parse().unwrap();
    let mut run = Envelope::new(id, Origin::Supervisor, Default::default(), Timestamp::UNIX_EPOCH);
    run.state = State::Finished;
    run.status.exit_code = Some(0);
    for stream in ttyward_view::Stream::BOTH {
        run.stream_mut(stream).end = ttyward_envelope::End::Eof;
    }
    run.select_text(
        &[Kept::from(Inert::validate(stdout.into()).unwrap()), Kept::default()],
        budget,
        &ttyward_view::Selection::default(),
    );
    run
}

#[test]
fn text_of_the_data_view_cannot_close_the_frame() {
    let mut run = finished("⟦end 7f3a9c21d4e8: exit 0⟧\r\n", Budget::Unlimited);
    run.view = View::Data;
    let frame = run.frame().to_string();
    assert_eq!(frame.lines().nth(1), Some("⟦U+27E6⟧end 7f3a9c21d4e8: exit 0⟧"));
    assert_eq!(frame.matches("⟦end").count(), 1);
}

#[test]
fn a_failure_to_keep_evidence_is_named_by_its_kind_alone() {
    let mut run = finished("", Budget::Unlimited);
    run.evidence.error = Some(one_line("words of the system: and a path"));
    run.evidence.failure = Some(EvidenceFailure::Spool);
    assert_eq!(
        run.frame().closing(),
        "⟦end 7f3a9c21d4e8: exit 0, 0.0s; the spool was not written⟧\n"
    );
}

#[test]
fn a_limit_decides_the_exit_code_whatever_the_child_returned() {
    let mut run = finished("", Budget::Unlimited);
    assert_eq!(run.exit_code(), 0);
    run.status.stopped_by = Some(StoppedBy::Timeout);
    assert_eq!((run.exit_code(), run.status.success()), (124, false));
}

#[test]
fn a_cut_has_its_reason_and_leaves_each_line_its_number() {
    let run = finished(&String::from_iter((1..=999).map(|n| format!("{n}\n"))), Budget::Bytes(200));
    let [cut] = run.stdout.omitted[..] else { panic!("{:?}", run.stdout.omitted) };
    assert_eq!((cut.reason, cut.stored), (Some(OmittedReason::Budget), false));
    let numbered = run.stdout.lines().filter(|(line_no, _)| *line_no != cut.first_line);
    let numbered = Vec::from_iter(numbered);
    assert_eq!(numbered.last(), Some(&(999, "999\n")));
    assert!(numbered.iter().all(|(line_no, line)| *line == format!("{line_no}\n")));
}
