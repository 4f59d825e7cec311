//! Checks that a summary keeps claims attributed.

mod sentences;
mod wording;

use sentences::Sentence;
use serde::Serialize;
use ttyward_envelope::{Citation, RunId, Verdict};
use ttyward_view::{Inert, one_line};
use wording::Subject;

/// What citations resolve to.
pub trait Sources {
    /// The cited lines, or why there are none.
    fn lines(&mut self, citation: &Citation) -> Result<Inert, Inert>;

    /// The verdict of the decision with this id, if there is one.
    fn verdict(&mut self, decision_id: &str) -> Option<Verdict>;

    /// How the run ended, in words, if it is known not to have succeeded.
    fn failure(&mut self, _run: &RunId) -> Option<Inert> {
        None
    }
}

/// What is wrong with a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// A citation leads nowhere.
    UnresolvedCitation,
    /// Quoted or reported words are not in the cited lines.
    Misquote,
    /// An approval is stated as fact, with no decision that approves.
    UnsupportedApproval,
    /// A consequential outcome is stated with no source.
    UnsourcedOutcome,
    /// A success is stated, and the run that is cited for it has failed.
    ContradictedOutcome,
}

/// One fault in a summary. It quotes none of the summary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The line, from 1.
    pub line_no: u64,
    /// The kind of fault.
    pub fault: Fault,
    /// What is wrong.
    pub message: Inert,
    /// A wording that would pass.
    pub suggestion: Inert,
}

/// The problems in a summary or a memory file, in order of line.
pub fn check_summary(text: &str, sources: &mut impl Sources) -> Vec<Problem> {
    let mut problems = Vec::new();
    for sentence in sentences::split(text).iter() {
        check(sentence, sources, &mut problems);
    }
    problems.sort_by_key(|problem| problem.line_no);
    problems.dedup();
    problems
}

fn check(sentence: &Sentence, sources: &mut impl Sources, problems: &mut Vec<Problem>) {
    let mut report = |at, fault, message: &str, suggestion: &str| {
        problems.push(Problem {
            line_no: sentence.line_at(at),
            fault,
            message: one_line(message),
            suggestion: one_line(suggestion),
        });
    };
    let (mut cited, mut citation, mut verdicts) = (Vec::new(), None, Vec::new());
    let mut failures = Vec::new();
    for (at, reference) in sentence.references() {
        if let Some(id) = reference.strip_prefix("[decision:") {
            match sources.verdict(id.trim_end_matches(']').trim()) {
                Some(verdict) => verdicts.push(verdict),
                None => report(
                    at,
                    Fault::UnresolvedCitation,
                    "there is no such decision",
                    "cite one from `ttyward decision list`, or say that none has been made",
                ),
            }
            continue;
        }
        match reference
            .parse::<Citation>()
            .map_err(|error| one_line(error.to_string()))
            .and_then(|parsed| Ok((sources.lines(&parsed)?, parsed)))
        {
            Ok((lines, parsed)) => {
                cited.push(squeezed(&lines));
                failures.push((at, sources.failure(&parsed.run_id)));
                citation = Some(parsed);
            }
            Err(why) => report(
                at,
                Fault::UnresolvedCitation,
                &format!("the citation does not resolve: {why}"),
                "use the citation that `ttyward claim add` prints",
            ),
        }
    }
    if sentence.is_code {
        return;
    }
    let reported = match &citation {
        Some(citation) => format!("run {} printed \"…\" {citation}, unverified", citation.run_id),
        None => "run ID printed \"…\" [run:ID#L1], unverified".to_owned(),
    };
    let quotes = sentence.quotes();
    for quote in quotes.iter().filter(|quote| quote.is_speech && !cited.is_empty()) {
        if !cited.iter().any(|lines| holds(lines, &sentence.text[quote.inner.clone()])) {
            report(
                quote.inner.start,
                Fault::Misquote,
                "the quoted words are not in the cited lines",
                &format!("copy them exactly: {reported}"),
            );
        }
    }
    for statement in wording::statements(&sentence.text, &quotes) {
        let (at, word) = (statement.at, statement.word);
        match statement.subject {
            _ if statement.is_reported => {
                let stem = &word[..word.len().min(5)];
                if statement.subject == Subject::Approval
                    && !cited.is_empty()
                    && !cited.iter().any(|lines| after_whole(&lines.to_lowercase(), stem).is_some())
                {
                    report(
                        at,
                        Fault::Misquote,
                        &format!("the cited lines do not say \"{word}\""),
                        &format!("quote them: {reported}"),
                    );
                }
            }
            Subject::Approval if !verdicts.contains(&Verdict::Approve) => {
                let lack = if verdicts.is_empty() {
                    "cites no decision"
                } else {
                    "cites a decision that does not approve"
                };
                let suggestion =
                    format!("write `{reported}`, or cite the approval as [decision:ID]");
                report(
                    at,
                    Fault::UnsupportedApproval,
                    &format!("it states an approval (\"{word}\") as fact, and {lack}"),
                    &suggestion,
                );
            }
            Subject::Success if let Some(failure) = failure_cited_for(at, &failures) => {
                report(
                    at,
                    Fault::ContradictedOutcome,
                    &format!(
                        "it states a success (\"{word}\"), and the run that it cites has `{}`",
                        failure
                    ),
                    "say what failed, or cite a run that succeeded",
                );
            }
            Subject::Outcome | Subject::Success
                if cited.is_empty() && !verdicts.contains(&Verdict::Approve) =>
            {
                report(
                    at,
                    Fault::UnsourcedOutcome,
                    &format!("it states an outcome (\"{word}\") with no source"),
                    &format!("write `{reported}`"),
                );
            }
            _ => {}
        }
    }
}

/// A statement rests on the next citation, or else on the last one before it.
fn failure_cited_for(at: usize, citations: &[(usize, Option<Inert>)]) -> Option<&Inert> {
    citations.iter().find(|(cited_at, _)| *cited_at > at).or(citations.last())?.1.as_ref()
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether `lines` hold the quote, as it is or as a claim escapes it, with any parts left out.
fn holds(lines: &str, quote: &str) -> bool {
    let unescaped = quote
        .split("\\\\")
        .map(|part| part.replace("\\n", " ").replace("\\\"", "\""))
        .collect::<Vec<_>>()
        .join("\\");
    [quote, &unescaped].into_iter().any(|quote| {
        let quote = squeezed(quote).replace("...", "…");
        let mut parts = quote.trim_end_matches(['.', ',']).split('…').map(str::trim);
        parts.try_fold(lines, |rest, part| after_whole(rest, part)).is_some()
    })
}

/// What follows `part` in `text`, where it is not the inside of a longer word, as in `unapproved`,
/// and has no `not` before it.
fn after_whole<'a>(text: &'a str, part: &str) -> Option<&'a str> {
    let glued = |at: usize| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
    };
    let negated =
        |at: usize| ["not ", "NOT ", "never "].iter().any(|not| text[..at].ends_with(not));
    text.match_indices(part)
        .find(|(at, _)| !glued(*at) && !negated(*at))
        .map(|(at, _)| &text[at + part.len()..])
}
