//! The frame: a run as text, between two lines that output cannot forge.

use std::fmt;

use ttyward_view::{Marker, Severity, Stream, View, one_line, rule_names};

use crate::{Availability, End, Envelope, Origin, RunId, State, StoppedBy};

/// A run's text between its opening and closing lines. It ends with a newline.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a>(&'a Envelope);

impl Envelope {
    /// The run as text for a model or a person.
    pub fn frame(&self) -> Frame<'_> {
        Frame(self)
    }

    /// How the run ended, in words such as `exit 2` or `signal 9 (SIGKILL)`.
    pub fn outcome(&self) -> String {
        let status = self.reported_status();
        let words = match (self.state, &status.spawn_error, status.exit_code, status.signal) {
            (State::Running, ..) => "still running".to_owned(),
            (State::Incomplete, ..) => "incomplete, its supervisor died".to_owned(),
            (_, Some(error), ..) => format!("not started: {error}"),
            (_, _, Some(code), _) => format!("exit {code}"),
            (_, _, _, Some(signal)) => match &status.signal_name {
                Some(name) => format!("signal {signal} ({})", one_line(name)),
                None => format!("signal {signal}"),
            },
            _ if let Some(code) = status.claimed_exit_code => {
                format!("no status, claims exit {code}")
            }
            _ if status.left_running => "no status, left running".to_owned(),
            _ => "no status".to_owned(),
        };
        match &self.merged {
            Some(merged) => format!("{} claims {words}", merged.source),
            None => words,
        }
    }

    /// What ended the run early, in words such as `stopped by timeout`.
    pub fn stop_reason(&self) -> Option<&'static str> {
        Some(match self.reported_status().stopped_by? {
            StoppedBy::Timeout => "stopped by timeout",
            StoppedBy::IdleTimeout => "stopped by idle_timeout",
            StoppedBy::OutputLimit => "stopped by output_limit",
            StoppedBy::RateLimit => "stopped by rate_limit",
            StoppedBy::Cancelled => "cancelled",
        })
    }
}

impl Frame<'_> {
    /// The first line, for a reader who gets the text as it comes.
    pub fn opening(run_id: &RunId) -> String {
        line(&format!("run {run_id}: untrusted output"))
    }

    /// The line before text from `stream`, when the text so far was from the other.
    pub fn switch_to(stream: Stream) -> String {
        line(&stream.to_string())
    }

    /// The last line: the status, the time, and whatever else applies.
    pub fn closing(&self) -> String {
        let run = self.0;
        let mut parts = vec![format!("{}, {:.1}s", run.outcome(), run.duration_ms as f64 / 1000.0)];
        parts.extend(run.stop_reason().map(str::to_owned));
        parts.extend(run.merged.is_some().then(|| "merged from a bundle".to_owned()));
        parts.extend([self.cutoff(), self.omitted(), self.encoding()].into_iter().flatten());
        let removed = run.stdout.removed + run.stderr.removed;
        parts.extend(
            unless_zero(removed.controls(), "control")
                .map(|controls| format!("{controls} removed")),
        );
        let raised = |rule: &str| run.risk.findings.iter().any(|finding| finding.rule == rule);
        parts.extend(unless_zero(
            removed.overwritten_frames,
            if raised(rule_names::OVERWRITTEN_TEXT) { "overwritten frame" } else { "redraw" },
        ));
        parts.extend(
            raised(rule_names::SCREEN_REWRITE).then(|| "screen edits not applied".to_owned()),
        );
        parts.extend(self.secrets());
        parts.extend(run.evidence.failure.map(|failure| failure.to_string()));
        parts.extend(self.flagged_lines());
        parts.extend(self.findings());
        line(&format!("end {}: {}", run.run_id, parts.join("; ")))
    }

    /// The parts of the last line that tell of secrets and of findings.
    pub fn concerns(&self) -> Vec<String> {
        [self.secrets(), self.flagged_lines(), self.findings()].into_iter().flatten().collect()
    }

    fn secrets(&self) -> Option<String> {
        let secrets = unless_zero(self.0.redactions.values().sum(), "secret")?;
        Some(format!("{secrets} redacted"))
    }

    /// Which streams were still open when reading ended, in words.
    pub fn cutoff(&self) -> Option<String> {
        let open = match (self.0.stdout.end, self.0.stderr.end) {
            _ if self.0.state != State::Finished => return None,
            (End::Eof, End::Eof) => return None,
            (End::Cutoff, End::Eof) => "stdout",
            (End::Eof, End::Cutoff) => "stderr",
            (End::Cutoff, End::Cutoff) => "stdout and stderr",
        };
        let why =
            if self.0.origin == Origin::Supervisor { "still open" } else { "not read to the end" };
        Some(format!("cutoff: {open} {why}"))
    }

    fn omitted(&self) -> Option<String> {
        let cuts = || self.0.stdout.omitted.iter().chain(&self.0.stderr.omitted);
        let amount = if cuts().all(|cut| cut.first_line == cut.last_line) {
            unless_zero(cuts().map(|cut| cut.bytes).sum(), "byte")
        } else {
            unless_zero(
                cuts().map(|cut| (cut.last_line + 1).saturating_sub(cut.first_line)).sum(),
                "line",
            )
        }?;
        // With most of the budget unused, it was retention that cut.
        let all_lost = cuts().all(|cut| !cut.stored)
            && self.0.budget_bytes.is_some_and(|budget| {
                (self.0.stdout.text.len() + self.0.stderr.text.len()) as u64 * 2 < budget
            });
        if all_lost && self.0.evidence.text == Availability::Kept {
            return Some(format!("{amount} not retained"));
        }
        let readable = self.0.evidence.text == Availability::Kept;
        Some(if readable {
            format!("{amount} omitted, see `ttyward show {}`", self.0.run_id)
        } else {
            format!("{amount} omitted")
        })
    }

    /// Text that was decoded in a way that the reader may not expect.
    fn encoding(&self) -> Option<String> {
        let advice = self
            .0
            .risk
            .findings
            .iter()
            .find(|finding| finding.rule == rule_names::INVALID_ENCODING);
        let other = [&self.0.stdout.encoding, &self.0.stderr.encoding]
            .into_iter()
            .find(|name| *name != "UTF-8");
        let advice = advice.map(|finding| one_line(&finding.message).replace(';', ","));
        advice.or(other.map(|name| format!("read as {}", one_line(name))))
    }

    /// Where the findings above Low are, for a reader who may not have been given those lines.
    fn flagged_lines(&self) -> Option<String> {
        const MAX_LISTED: usize = 8;
        let run = self.0;
        if !(run.brief || run.stdout.truncated || run.stderr.truncated) {
            return None;
        }
        let mut serious = Vec::from_iter(run.risk.findings.iter().filter(|it| it.is_serious()));
        serious.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let mut places = Vec::new();
        for finding in serious {
            let stream = if finding.stream == Some(Stream::Stderr) { "stderr " } else { "" };
            let place = format!("{stream}line {}", finding.line_no);
            if !places.contains(&place) {
                places.push(place);
            }
        }
        if places.len() > MAX_LISTED {
            let more = places.split_off(MAX_LISTED).len();
            places.push(format!("and {more} more"));
        }
        (!places.is_empty()).then(|| format!("flagged: {}", places.join(", ")))
    }

    fn findings(&self) -> Option<String> {
        let mut findings: Vec<_> = self
            .0
            .risk
            .findings
            .iter()
            .filter(|finding| finding.severity > Severity::Info)
            .collect();
        findings.sort_by_key(|finding| (std::cmp::Reverse(finding.severity), &finding.rule));
        let mut rules: Vec<String> = Vec::new();
        for rule in findings.iter().map(|finding| one_line(&finding.rule).into()) {
            if !rules.contains(&rule) {
                rules.push(rule);
            }
        }
        let total = unless_zero(findings.len() as u64, "finding")?;
        let more = unless_zero(self.0.risk.findings_omitted, "other")
            .map(|others| format!(", and {others} not listed"));
        Some(format!("{total}: {}{}", rules.join(", "), more.unwrap_or_default()))
    }
}

impl fmt::Display for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = self.0;
        f.write_str(&Self::opening(&run.run_id))?;
        for stream in [Stream::Stdout, Stream::Stderr] {
            let text = &run.stream(stream).text;
            if text.is_empty() {
                continue;
            }
            if stream == Stream::Stderr {
                f.write_str(&Self::switch_to(stream))?;
            }
            // The data view lets brackets through, which would let output close the frame.
            match run.view {
                View::Data => f.write_str(&Marker::escape_brackets(text).replace('\r', ""))?,
                _ => f.write_str(text)?,
            }
            if !text.ends_with('\n') {
                f.write_str("\n")?;
            }
        }
        f.write_str(&self.closing())
    }
}

/// `count` and its noun, which is one that takes an `s`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn line(words: &str) -> String {
    format!("{}\n", Marker::Words(words))
}

fn unless_zero(count: u64, noun: &str) -> Option<String> {
    (count > 0).then(|| counted(count, noun))
}
