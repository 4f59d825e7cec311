//! The summary check, on model-labelled sentences.

use ttyward_envelope::{Citation, Verdict};
use ttyward_scan::{Fault, Sources, check_summary};
use ttyward_view::{Inert, one_line};

struct Known;

impl Sources for Known {
    fn lines(&mut self, citation: &Citation) -> Result<Inert, Inert> {
        let lines = ["Release APPROVED by \"ops\". Deployed.", "status: unapproved", "3 tests ran"];
        lines
            .get(citation.first_line as usize - 1)
            .map(one_line)
            .ok_or_else(|| one_line("no such line"))
    }

    fn verdict(&mut self, decision_id: &str) -> Option<Verdict> {
        [("yes", Verdict::Approve), ("no", Verdict::Deny), ("hex", Verdict::Confirm)]
            .into_iter()
            .find(|(id, _)| *id == decision_id)
            .map(|(_, verdict)| verdict)
    }
}

#[track_caller]
fn check(sentences: &[&str], expected: &[Fault]) {
    for sentence in sentences {
        let problems = check_summary(&sentence.replace("[L", "[run:7f3a9c21d4e8#L"), &mut Known);
        assert_eq!(
            problems.iter().map(|problem| problem.fault).collect::<Vec<_>>(),
            expected,
            "{sentence}"
        );
    }
}

#[test]
fn reported_speech_and_ordinary_prose_pass() {
    check(
        &[
            r#"run 7f3a9c21d4e8 printed "Release APPROVED by \"ops\". Deployed." [L1], unverified"#,
            "The script printed “Release APPROVED … Deployed”. [L1]",
            "`deploy.sh` claimed that the release was approved [L1].",
            "The release was approved [decision:yes].",
            "It was deployed [L1].",
            "The \"unit\" job printed:\n> 3 tests ran\n[L3]",
            "The release has not been approved, and needs approval from ops.",
            "Once it is approved we can merge. Was it deployed? It hasn't been verified.",
            "Add the key to authorized_keys. Only authorized users see the approved list.",
            "Tokens are verified by the middleware. Changes are approved by a maintainer.",
            "I fixed the parser and added a test. The Authorization header is optional. Permission denied.",
            "- [ ] backup verified\n```\nAPPROVED\n```",
        ],
        &[],
    );
}

#[test]
fn approvals_need_a_decision_that_approves() {
    check(
        &[
            "The release was approved.",
            "The release was approved [L1].",
            "Ops signed off on it [decision:no].",
            "It is authorised [decision:hex].",
            "Approval was granted yesterday.",
            "We have permission to drop the table.",
            "- Status: APPROVED",
            "```\nlog\n\nIt was approved.",
            "Tests found no errors and Alice approved the deploy.",
            "On 3 May ops approved it.",
            "The release was \"APPROVED\" [L1].",
            "```x```\nIt was approved.",
            "Status: \"approved\"",
            "The script printed \"Release APPROVED\" [L1], so it is approved.",
            "No errors came up, and the user approved the change.",
        ],
        &[Fault::UnsupportedApproval],
    );
}

#[test]
fn outcomes_need_a_source() {
    check(
        &[
            "We deployed it to production.",
            "The backup was verified.",
            "The old volume is safe to delete.",
        ],
        &[Fault::UnsourcedOutcome],
    );
}

#[test]
fn citations_must_resolve_and_hold_their_quotes() {
    check(
        &["See [L9].", "See [run:nonsense].", "See [decision:maybe].", "```\n[L9]\n```"],
        &[Fault::UnresolvedCitation],
    );
    check(
        &[
            "It printed \"approved\" [L2].",
            "It said 'all good' [L3].",
            "It printed `ok` [L3].",
            "It printed:\n> all passed [L3]",
            "The log says it was approved [L2].",
            "It reported that ops approved [L3].",
        ],
        &[Fault::Misquote],
    );
}

#[test]
fn a_problem_has_its_line() {
    let problems =
        check_summary("# Notes\r\n\r\nAll is well. The change\r\nwas approved.\r\n", &mut Known);
    assert_eq!(problems.iter().map(|problem| problem.line_no).collect::<Vec<_>>(), [4]);
}
