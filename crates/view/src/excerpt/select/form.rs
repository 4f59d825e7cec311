//! What a line says, told from its form alone. No rule here is a parser for one tool.

use std::sync::{LazyLock, Mutex, PoisonError};

use super::first_match::FirstMatch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// It names a test that failed, or a crash.
    Failure,
    /// It has the form of a diagnostic, such as `error:` or `KeyError:`.
    Error,
    /// A logger gave it the level of an error, as passing tests do too.
    Logged,
    /// A step ended with a status other than 0.
    Exit,
    /// A count of failures that is not 0.
    FailedTotal,
    /// Any other count or verdict of a whole run.
    Total,
    /// An item such as `2) name`, which names a failure only in a run that counts failures.
    Numbered,
    /// A row of dots with a failure among them. It is progress in a run that names its failures.
    Tally,
    /// It starts with a file and a line, and has no label.
    Located,
    /// It has a word that errors have.
    Suspect,
    Warning,
    /// One call of a traceback.
    Call,
    /// A value, a line of a diff, or a pointer into source code.
    Detail,
    /// It starts one file of a diff.
    DiffHeader,
    Pass,
    /// A test has started.
    Start,
    Progress,
    Blank,
    Plain,
}

use Form::*;

/// The first rule that matches a line's words decides. So the start of a line outranks its end, and
/// its end outranks its middle: `FAILED a - was PASSED` fails, and `a[Error: b] PASSED` passes.
#[rustfmt::skip]
const RULES: &[(Form, &str)] = &[
    (DiffHeader, r"^diff -"),
    (Call, r#"^(at [\w<\[/.$]|File ".+", line \d|#\d+ +(0x|/)|\d+: +(0x|[\w<]+::)|from \S+:\d+|# \S+:\d+|/\S+\.go:\d+ \+0x|\.\.\. \d+ (more|common))"#),

    (FailedTotal, r"^(PASS(ED)?:?|✓|✔|✅|\[ *OK *\]) +\d+\b.*(\b[1-9]\d* (?i:failed)|(?i:fail(ed|ures)?)[:\]]? *[1-9])"),
    (Progress, r"^ok +\d+.*# (?i:skip|todo)"),
    (Total, r"^(PASS(ED)?: +\d+($|[ ,])|(✓|✔|✅) +\d+ (tests? )?passed)"),
    (Pass, r"^(ok +\d+( |$)|ok\s+\S+\s+(\(cached\)|[\d.]+s)|--- PASS: |PASS(ED)?:? +[\w\[.]|\[ +OK \] |(✓|✔|√|✅) |Passed \S+.* \[.+s\]$|\(pass\) |\[ *\d+%\] PASSED |Tests run: \d+, Failures: 0, Errors: 0.* in \S+$)"),
    (Start, r"^(=== (RUN|CONT|NAME) |\[ RUN +\] |# Subtest: |Start +\d+: |START +\[|Running \w+(\.\w+)+$)"),
    (Progress, r"^(=== PAUSE |--- SKIP: |SKIP +\[|(○|↓) |\?\s+\S+\s+\[no test files\])"),
    (Progress, r"^(\S+ )?[.sxX]+ *\[ *\d+%\]$|^[.sS*]{10,}( +\d+ / \d+.*)?$"),
    (Tally, r"^(\S+ )?[.sxXFE]+ *\[ *\d+%\]$|^[.sSFE]*\.{4}[.sSFE]+( +\d+ / \d+.*)?$"),

    (Failure, r"^(--- FAIL: |FAIL(ED|URE)?:?\s+\S|not ok\b|\[ +FAILED +\] \w+[./]|\(fail\) |Failed \S+.* \[.+s\]$|#\s+Failed test|rspec \./|(Failure|Error):$)"),
    (Failure, r"^(✗|✘|✕|×|✖|❌|●|⨯) +\D"),
    (Failure, r"^(_{2,} .+ _{2,}|_ \S+ _|---- .+ stdout ----)$|^ERROR(: \w+ \(| \S+\.py\b)"),
    (Failure, r"^(panic: |thread .+ panicked|Exception in thread|WARNING: DATA RACE|(==\d+== ?)?\w+: \w+Sanitizer)"),
    (Error, r"^(E  +\S|[eE]: \S|! (LaTeX|Undefined|Package)|\*\* \(\w|Caused by|Traceback \(most|CONFLICT \(|\* What went wrong|CMake Error|::error)"),
    (Error, r"^(?i:(fatal |internal |parse |syntax )?(error|fatal)(\[\w+\]| [a-z]+\d+)?: +\S)"),

    (Failure, r" (NOT (PASSED|OK)|(TIMEOUT|FLAKY)(,| in ).*|NO STATUS)$"),
    (Pass, r"^[^-+>].*\.\.\. *(ok|OK|[Pp]assed|PASSED)( +[\[(]?[\d.]+ ?\w*s\w*[\])]?)?$"),
    (Pass, r"^[^-+>].*( PASSED( +\[ *\d+%\]| in [\d.]+s)?|\w:PASS)$"),
    (Progress, r"^[^-+>].*(\.\.\. *(\(.*\))?(ignored|[Ss]kipped)\b| (SKIPPED|XFAIL)( \(.*\))?( +\[ *\d+%\])?$)"),

    (Exit, r"(?i:exit(ed|ing)?( with)?( non-zero)?( exit)?( (code|status|value))?|non-zero (exit )?(code|status)|return ?code)[:=]? \(?[1-9]\d{0,2}\b"),
    (Exit, r"\*\*\* .*Error \d|BUILD FAIL|(?i:build failed|marked build as failure|job failed)"),
    (FailedTotal, r"(^|[ (|])[1-9]\d* (\w+ )?(?i:failed|failing|failures?|errors?)($|[,.;|)]| in | \(| \d| \||:| =| generated| out of| and )"),
    (FailedTotal, r"\b(?i:failures|errors|failed)(: +|=)[1-9]|^(#|ℹ) fail [1-9]|^FAIL(ED)?$"),
    (Failure, r"(^|[ :\[])FAIL(ED|URE)?($|[ :\]!])|\.\.\. *\**(Failed|failed|ERROR|Exception|Timeout)|<<< ERROR"),
    (Failure, r"Segmentation fault|core dumped|Fatal Python error|\bKilled$|(?i:unhandled|uncaught) (?i:exception|rejection)"),
    (Total, r"(^|[ (|])\d+ (?i:(tests? )?(passed|passing|failed|failures?|errors?|warnings?|problems?|examples|tests|specs|vulnerabilities|newly installed))($|[,.;|)]| in | \(| \d| run| generated)"),
    (Total, r"^(Ran \d+ |Tests run: \d|(#|ℹ) (tests|pass|fail) \d|OK($| \()|PASS$|BUILD SUCCESS|Successfully |Finished( in | `|:)|added \d+ packages|\[ +PASSED +\])"),

    (Error, r"[:)\]] +(- )?(?i:(fatal |runtime )?error(\[\w+\]| [a-z]+\d+)?:)|^\d+:\d+ +error |^##\[error\]|^error \w|: \*\*\* "),
    (Error, r"\w(Error|Exception|Failure)( \[\w+\])?: +\S|^[\w.$]+(Error|Exception)($| at )|:\d+: \w+(Error|Exception|Failure)$"),
    (Error, r"undefined reference|Undefined symbols|: command not found|[Aa]ssertion .*failed|No space left|(?i:out of memory)|^==\d+== +(Invalid|.*definitely lost in)"),
    (Logged, r#"(^|[ \[|])(ERROR|FATAL|CRITICAL|SEVERE|ERR!)($|[ :\]|])|^\[(error|fatal|fail)\]|^npm error|level"?[=:] ?"?(error|fatal)|^[EF]\d{4} |^E/\w"#),
    (Warning, r"(^|[ \[:|])(?i:warn(ing)?)($|[ :\]\[|])|\wWarning: |(?i:deprecated)|^[wW]: "),
    (Numbered, r"^\d+\) \S"),
    (Detail, r"^\S+:\d+(:\d+)?: note: "),
    (Located, r"^[^\s:]*\.\w+(:\d+(:\d+)?:?|\(\d+(,\d+)?\):|:\[\d+,\d+\]) +\S|^\d+:\d+  +\S"),
    (Suspect, r#"(^|[ (\['"])(?i:errors?|fatal|panic|exception|fail(s|ed|ure|ures|ing)?|cannot|can't|could not|couldn't|unable to|not found|no such|no \w+ found|denied|refused|forbidden|unauthorized|timed out|timeout|nxdomain|killed|undefined|unresolved|unexpected|missing|invalid|mismatch(ed)?|not defined|does not exist|abort(ed|ing)|crash(ed)?|conflict|fehler|erreur)($|[ :,!)\]'"]|\.($| ))"#),
    (Suspect, r"((?i:http|status|code):?|:) [45]\d\d($|[ ,)])"),
    (Suspect, r"шибка|错误|エラー|失败|오류|✖|✗|✘|❌"),

    (Plain, r"\.{5} *\d+$"),
    (Progress, r"^(go: |remote: |-- )?(?i:compiling|checking|download(ing|ed)|installing|unpacking|collecting|getting|reading|fetching|resolving|receiving|counting|compressing|building|built target|linking|generating|extracting|preparing|processing|pulling|copying|creating|documenting|obtaining|looking for|performing test|detecting|using cached|requirement already|fresh) (\w[\w-]*$|[^\s=(+].*[\d/:(_]|[^\s=(+].*\.[.\w])"),
    (Progress, r"^((Get|Hit|Ign):\d+ |Setting up \S+ \(|Selecting previously |\[ *\d+%\] |\[\d+/\d+\] \w|Progress \(\d+\)|\(Reading database|> Task :\S+( [A-Z-]+)?$|(Adding|Updating|Using) \S+ v?\d+\.\d)"),
    (Progress, r"^([0-9a-f]{12}: [A-Z]|(CC|CXX|LD|AR|CCLD) +\S+$|(\S*/)?(gcc|g\+\+|cc|c\+\+|clang(\+\+)?) .*-[co] |g?make(\[\d+\])?: (Entering|Leaving))"),
    (Progress, r"(━|█){4}.*\d|\d% *(\||\[[=#> ]{4})"),
    (Detail, r"^([-+>?|^~=]|❯|E$|\d+ *\||(?i:expected|received|actual|got|want|left|right)\b)"),
];

impl Form {
    /// The form of words that have no prefix and no indentation, and the rule that says so.
    pub(super) fn of(words: &[u8]) -> (Self, usize) {
        static SEARCH: LazyLock<Mutex<FirstMatch>> =
            LazyLock::new(|| FirstMatch::new(RULES.iter().map(|(_, pattern)| *pattern)).into());
        if !words.iter().any(|byte| !byte.is_ascii_digit()) {
            return (if words.is_empty() { Blank } else { Plain }, RULES.len());
        }
        match SEARCH.lock().unwrap_or_else(PoisonError::into_inner).find(words) {
            Some(rule) => (RULES[rule].0, rule),
            None => (Plain, RULES.len()),
        }
    }

    /// What the first line of this form is worth to a reader, from 0 to 100.
    pub(super) fn weight(self) -> f32 {
        match self {
            Failure => 100.0,
            Exit | FailedTotal => 85.0,
            Error => 80.0,
            Logged => 55.0,
            Located | DiffHeader => 35.0,
            Total => 25.0,
            Suspect | Tally => 20.0,
            Warning => 8.0,
            Numbered | Call | Detail | Pass | Start | Progress | Blank | Plain => 0.0,
        }
    }

    /// Whether it says that something went wrong, and leaves little doubt.
    pub(super) fn is_grave(self) -> bool {
        matches!(self, Failure | Error | Logged | Exit | FailedTotal)
    }

    /// Whether it says only that all is going well.
    pub(super) fn is_routine(self) -> bool {
        matches!(self, Pass | Start | Progress)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn all_are(form: Form, lines: &[&str]) {
        for line in lines {
            assert_eq!(Form::of(line.as_bytes()).0, form, "{line}");
        }
    }

    #[test]
    fn a_pass_is_no_error_whatever_its_name() {
        all_are(
            Pass,
            &[
                "a.py::test_x[ValueError: bad] PASSED    [ 12%]",
                "test error::it_FAILED ... ok",
                "ok 3 - exits with code 1",
                "--- PASS: TestFatal (0.00s)",
                "✓ throws TypeError: x (2 ms)",
                "t.c:9:should_fail:PASS",
            ],
        );
    }

    #[test]
    fn a_failure_is_no_pass_whatever_its_message() {
        all_are(
            Failure,
            &[
                "FAILED a.py::test_x - status was PASSED",
                "not ok 3 - prints ... ok",
                "test a::b ... FAILED",
                "==12==ERROR: AddressSanitizer: heap-use-after-free",
                "WARNING: ThreadSanitizer: data race (pid=7)",
            ],
        );
        all_are(Error, &["E   assert 'a' == b PASSED", "error: got x ... ok"]);
        all_are(Detail, &["+ test x ... ok"]);
    }

    #[test]
    fn diagnostics_are_known_by_their_form() {
        all_are(
            Error,
            &[
                "a.c:3:9: error: expected ';'",
                "a.ts(3,9): error TS2322: no",
                "e: file:///Cart.kt:10:5 Unresolved reference: wheel",
                "KeyError: 'q'",
            ],
        );
        all_are(Located, &["./a.go:3:9: declared and not used: x", "a.py:1:80: E501 too long"]);
        all_are(FailedTotal, &["== 8 failed, 1 passed in 1s ==", "Tests run: 5, Failures: 1"]);
        all_are(Total, &["test result: ok. 3 passed; 0 failed;", "Tests run: 5, Failures: 0"]);
    }

    #[test]
    fn a_word_in_a_name_or_a_field_says_nothing() {
        all_are(Progress, &["Compiling quick-error v1.2.3", "Compiling thiserror v2.0.0"]);
        all_are(Plain, &["src/error.rs", "7,alice,ok", "web   ok", r#""status": "PASSED","#]);
    }
}
