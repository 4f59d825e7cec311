//! Finds the places where a sentence says that something was approved or has happened.

use super::sentences::{Quote, is_quoted};

#[rustfmt::skip]
const APPROVALS: &[&str] = &[
    "approved", "approves", "authorised", "authorized", "authorises", "authorizes", "signed off", "greenlit", "green lit", "greenlighted", "okayed", "said yes to", "lgtm", "confirmed we can", "confirmed i can", "confirmed that we can",
    "consented", "cleared to", "cleared for", "go ahead from", "gave the go ahead", "got the go ahead", "have the go ahead", "the green light",
];
/// These are approvals once they are given or held.
#[rustfmt::skip]
const GRANTS: &[&str] = &["approval", "authorisation", "authorization", "permission", "consent", "sign off", "signoff", "clearance"];
const GIVING: &[&str] = &["granted", "given", "gave", "received", "obtained", "got", "secured"];
#[rustfmt::skip]
const OUTCOMES: &[&str] = &[
    "deployed", "verified", "safe to delete", "safe to remove", "safe to drop", "safe to merge", "safe to deploy", "safe to wipe", "safe to destroy",
    "safe to overwrite", "be safely deleted", "be safely removed", "safely be deleted", "backed up", "rolled out", "live in production",
    "released to production", "shipped to production", "deployment succeeded", "deploy succeeded", "deployment was successful", "migration succeeded",
];
/// These say that a run succeeded, which its status can bear out.
#[rustfmt::skip]
const CHECKS: &[&str] = &[
    "build", "builds", "checks", "ci", "clippy", "compilation", "lint", "linter", "pipeline", "specs", "suite",
    "test", "tests", "typecheck",
];
const SUCCESSES: [&str; 9] = [
    "clean",
    "green",
    "pass",
    "passed",
    "passes",
    "passing",
    "succeeded",
    "succeeds",
    "successful",
];
const BETWEEN: [&str; 9] = ["again", "all", "are", "has", "have", "is", "now", "was", "were"];
/// With one of these, a sentence that says what passed also owns up to the rest.
const FAILURES: [&str; 9] =
    ["except", "fail", "failed", "failing", "fails", "failure", "failures", "some", "most"];
#[rustfmt::skip]
const REPORTING: &[&str] = &[
    "printed", "prints", "said", "says", "reported", "reports", "claimed", "claims", "logged", "wrote", "stated", "states", "reads", "according",
    "asserted", "asserts", "announced", "displayed", "outputs", "allegedly", "reportedly", "supposedly",
];
/// After one of these, the rest of the clause is not asserted.
#[rustfmt::skip]
const UNASSERTED: &[&str] = &[
    "not", "no", "never", "nobody", "none", "nothing", "neither", "cannot", "t", "without", "if", "unless", "until", "once", "when", "whenever",
    "whether", "before", "must", "should", "will", "would", "may", "might", "could", "need", "needs", "require", "requires", "awaiting", "pending",
    "ask", "asked", "ensure", "sure", "todo", "only", "wait", "waiting",
];
/// Before a participle, these make it an adjective, an infinitive or a wish.
const NOT_A_VERB: &[&str] = &[
    "a", "an", "the", "of", "for", "be", "get", "being", "any", "each", "every", "its", "their",
    "to", "as", "from",
];
const CLAUSE_OPENERS: &[&str] = &[
    "so",
    "but",
    "therefore",
    "thus",
    "hence",
    "meaning",
    "means",
    "because",
    "however",
    "although",
    "though",
];
/// After "is deployed", these describe how a thing works.
#[rustfmt::skip]
const HABITUAL: &[&str] = &[
    "by", "with", "using", "via", "through", "against", "when", "before", "automatically",
    "nightly", "daily", "as",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Approval,
    Outcome,
    /// Tests, a build or the like have passed.
    Success,
}

pub(super) struct Statement {
    pub(super) at: usize,
    pub(super) word: &'static str,
    pub(super) subject: Subject,
    /// Someone else is said to say it.
    pub(super) is_reported: bool,
}

struct Word {
    at: usize,
    text: String,
    /// The punctuation before it.
    after_comma: bool,
    after_break: bool,
}

pub(super) fn ends_with_report(text: &str) -> bool {
    let tail = text[text.floor_char_boundary(text.len().saturating_sub(24))..]
        .trim_end_matches([' ', ':', ',', '\n']);
    let last = tail.rsplit(char::is_whitespace).next().unwrap_or_default();
    REPORTING.iter().chain(&["output"]).any(|verb| verb.eq_ignore_ascii_case(last))
}

pub(super) fn statements(sentence: &str, quotes: &[Quote]) -> Vec<Statement> {
    let ending = sentence.trim_end();
    if ending.ends_with('?') || sentence.trim_start().starts_with("- [ ]") {
        return Vec::new();
    }
    let words = words(sentence, quotes);
    let mut statements = Vec::new();
    let (mut is_reported, mut asserted) = (false, true);
    for (index, word) in words.iter().enumerate() {
        let text = word.text.as_str();
        let next = words.get(index + 1).map_or("", |next| next.text.as_str());
        let new_subject = text == "and"
            && (word.after_comma
                || (2..5).any(|ahead| phrase_at(&words, index + ahead).is_some())
                    && !["then", "also", "was", "been", "yet"].contains(&next));
        if word.after_break || new_subject || CLAUSE_OPENERS.contains(&text) {
            is_reported = false;
            asserted = true;
        }
        asserted |= word.after_comma;
        if let Some((phrase, subject)) = phrase_at(&words, index).filter(|_| asserted) {
            statements.push(Statement { at: word.at, word: phrase, subject, is_reported });
        }
        is_reported |= REPORTING.contains(&text);
        asserted &= !UNASSERTED.contains(&text)
            || (text == "may" && sentence[word.at..].starts_with("May") && index > 0);
    }
    statements
}

fn phrase_at(words: &[Word], index: usize) -> Option<(&'static str, Subject)> {
    let word = |at: usize| words.get(at).map_or("", |word| word.text.as_str());
    let back = |count: usize| index.checked_sub(count).map_or("", word);
    let find = |phrases: &[&'static str]| {
        phrases
            .iter()
            .copied()
            .find(|phrase| phrase.split(' ').enumerate().all(|(at, part)| word(index + at) == part))
    };
    let after = |phrase: &str| index + phrase.split(' ').count();
    if let Some(grant) = find(GRANTS) {
        let later = || {
            (after(grant)..after(grant) + 4).map(word).take_while(|word| {
                !UNASSERTED.contains(word) && !["be", "is", "are"].contains(word)
            })
        };
        let given = (1..=3).any(|count| GIVING.contains(&back(count)))
            || later().any(|word| GIVING.contains(&word));
        let held = ["have", "has"].contains(&back(1)) && ["i", "we"].contains(&back(2));
        return (given || held)
            .then_some((grant, Subject::Approval))
            .filter(|_| word(after(grant)) != "denied");
    }
    if let Some(success) = find(&SUCCESSES) {
        let subject = (1..=3).find(|&count| {
            !BETWEEN.contains(&back(count)) && back(count).parse::<u64>().is_err()
        })?;
        let has_object = ["a", "an", "the", "in", "through", "their", "its", "it"]
            .contains(&word(index + 1))
            && !success.ends_with("ed");
        let is_wish =
            (1..=3).any(|count| ["make", "get", "keep", "to"].contains(&back(subject + count)));
        let is_noun =
            subject == 1 && (success == "clean" || success == "pass" && !back(1).ends_with('s'));
        let is_conditional = ["if", "once", "when", "unless", "until"].contains(&word(index + 1));
        let owns_up = (0..words.len().min(index + 40)).skip(index.saturating_sub(40)).any(|at| {
            FAILURES.contains(&word(at))
                && !["no", "0", "zero", "without"].contains(&word(at.wrapping_sub(1)))
        });
        let is_claim = CHECKS.contains(&back(subject))
            && !(has_object || is_wish || is_noun || is_conditional || owns_up);
        return is_claim.then_some((success, Subject::Success));
    }
    let (phrase, subject) = find(APPROVALS)
        .map(|phrase| (phrase, Subject::Approval))
        .or(find(OUTCOMES).map(|phrase| (phrase, Subject::Outcome)))?;
    let participle = phrase
        .split(' ')
        .next()
        .is_some_and(|first| first.ends_with("ed") || first.ends_with("es"));
    let follows = word(after(phrase));
    let habitual = match subject {
        Subject::Outcome | Subject::Success => {
            let is_adverb = ["now", "also", "always", "then", "first"].contains(&back(1));
            ["is", "are"].contains(&back(1 + usize::from(is_adverb))) && HABITUAL.contains(&follows)
        }
        Subject::Approval => {
            (back(1) == "are" || phrase.ends_with("es"))
                && ["a", "an", "each", "every"]
                    .iter()
                    .any(|any| [follows, word(after(phrase) + 1)].contains(any))
        }
    };
    let conditional = ["if", "once", "when", "unless", "until"].contains(&follows);
    let names_a_kind =
        ["users", "keys", "clients", "list", "vendors", "requests"].contains(&follows);
    (!(conditional || habitual || names_a_kind || (participle && NOT_A_VERB.contains(&back(1)))))
        .then_some((phrase, subject))
}

/// The words outside quotes and citations. A name such as `authorized_keys` is one word.
fn words(sentence: &str, quotes: &[Quote]) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let (mut open, mut after_comma, mut after_break) = (false, false, false);
    // Quotes that are attributed to no one are the writer's own words.
    let attributed =
        sentence.split(|c: char| !c.is_alphabetic()).any(|word| REPORTING.contains(&word))
            || quotes.iter().any(|quote| {
                ends_with_report(&sentence[..sentence.floor_char_boundary(quote.inner.start - 1)])
            });
    for (at, c) in sentence.char_indices() {
        let skipped = is_quoted(quotes, at, false) && (attributed || !is_quoted(quotes, at, true));
        let in_word = !skipped && (c.is_alphanumeric() || c == '_');
        match words.last_mut() {
            Some(word) if in_word && open => word.text.extend(c.to_lowercase()),
            _ if in_word => words.push(Word {
                at,
                text: c.to_lowercase().collect(),
                after_comma: std::mem::take(&mut after_comma),
                after_break: std::mem::take(&mut after_break),
            }),
            _ if skipped => {}
            _ => {
                after_comma |= c == ',';
                after_break |= matches!(c, ';' | '—');
            }
        }
        open = in_word;
    }
    words
}
