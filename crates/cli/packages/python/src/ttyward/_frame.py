"""Writes an envelope as its frame.

One run of the binary prints the frame or the envelope, never both, and a second call would need the
store. So this follows `crates/envelope/src/frame.rs`, and a test compares the two byte for byte.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .records import Envelope, Finding, Removed, Status

_MAX_FLAGGED_LINES = 8
_RANKS = {"Info": 0, "Low": 1, "Medium": 2, "High": 3}
_EVIDENCE_FAILURES = {"store": "no evidence was kept", "spool": "the spool was not written"}
_BRACKETS = {ord("⟦"): "⟦U+27E6⟧", ord("〚"): "⟦U+301A⟧"}


def frame(run: Envelope) -> str:
    text = f"⟦run {run.run_id}: untrusted output⟧\n" + _text(run, run.stdout.text)
    if run.stderr.text:
        text += "⟦stderr⟧\n" + _text(run, run.stderr.text)
    return text + closing(run)


def closing(run: Envelope) -> str:
    """The last line: the status, the time, and whatever else applies."""
    status = run.merged.status if run.merged else run.status
    claimant = f"{run.merged.source} claims " if run.merged else ""
    rules = {finding.rule for finding in run.findings}
    controls = _controls(run.stdout.removed) + _controls(run.stderr.removed)
    redraws = run.stdout.removed.overwritten_frames + run.stderr.removed.overwritten_frames
    parts = [
        f"{claimant}{_outcome(run, status)}, {run.duration_ms / 1000:.1f}s",
        _stop_reason(status),
        "merged from a bundle" if run.merged else "",
        _cutoff(run),
        _omitted(run),
        _encoding(run),
        _counted(controls, "control", " removed"),
        _counted(redraws, "overwritten frame" if "overwritten_text" in rules else "redraw"),
        "screen edits not applied" if "screen_rewrite" in rules else "",
        _counted(sum(run.redactions.values()), "secret", " redacted"),
        _EVIDENCE_FAILURES.get(run.evidence.failure or "", ""),
        _flagged_lines(run),
        _findings(run),
    ]
    return f"⟦end {run.run_id}: {'; '.join(filter(None, parts))}⟧\n"


def _text(run: Envelope, text: str) -> str:
    ending = "\n" if text and not text.endswith("\n") else ""
    # The data view lets brackets through, which would let output close the frame.
    if run.view == "data":
        text = text.translate(_BRACKETS).replace("\r", "")
    return text + ending


def _outcome(run: Envelope, status: Status) -> str:
    if run.state == "running":
        return "still running"
    if run.state == "incomplete":
        return "incomplete, its supervisor died"
    if status.spawn_error is not None:
        return f"not started: {status.spawn_error}"
    if status.exit_code is not None:
        return f"exit {status.exit_code}"
    if status.signal is not None:
        name = f" ({_one_line(status.signal_name)})" if status.signal_name else ""
        return f"signal {status.signal}{name}"
    if status.claimed_exit_code is not None:
        return f"no status, claims exit {status.claimed_exit_code}"
    return "no status, left running" if status.left_running else "no status"


def _stop_reason(status: Status) -> str:
    if status.stopped_by is None:
        return ""
    return "cancelled" if status.stopped_by == "cancelled" else f"stopped by {status.stopped_by}"


def _cutoff(run: Envelope) -> str:
    streams = {"stdout": run.stdout, "stderr": run.stderr}
    cut = [name for name, stream in streams.items() if stream.end == "cutoff"]
    if not cut or run.state != "finished":
        return ""
    why = "still open" if run.origin == "supervisor" else "not read to the end"
    return f"cutoff: {' and '.join(cut)} {why}"


def _omitted(run: Envelope) -> str:
    cuts = run.stdout.omitted + run.stderr.omitted
    if all(cut.first_line == cut.last_line for cut in cuts):
        amount = _counted(sum(cut.bytes for cut in cuts), "byte")
    else:
        amount = _counted(sum(max(cut.last_line + 1 - cut.first_line, 0) for cut in cuts), "line")
    if not amount:
        return ""
    if run.evidence.text != "kept":
        return f"{amount} omitted"
    # With most of the budget unused, it was retention that cut.
    given = len((run.stdout.text + run.stderr.text).encode())
    if not any(cut.stored for cut in cuts) and given * 2 < (run.budget_bytes or 0):
        return f"{amount} not retained"
    return f"{amount} omitted, see `ttyward show {run.run_id}`"


def _encoding(run: Envelope) -> str:
    for finding in run.findings:
        if finding.rule == "invalid_encoding":
            return _one_line(finding.message).replace(";", ",")
    for stream in (run.stdout, run.stderr):
        if stream.encoding != "UTF-8":
            return f"read as {_one_line(stream.encoding)}"
    return ""


def _controls(removed: Removed) -> int:
    strings = removed.osc + removed.dcs + removed.apc + removed.pm + removed.sos
    broken = removed.unterminated + removed.malformed
    return removed.csi + removed.esc + removed.control + removed.marks + strings + broken


def _flagged_lines(run: Envelope) -> str:
    """Where the findings above Low are, for a reader who may not have been given those lines."""
    if not (run.brief or run.stdout.truncated or run.stderr.truncated):
        return ""
    places = []
    for finding in sorted(_above("Low", run), key=_rank, reverse=True):
        place = f"{'stderr ' if finding.stream == 'stderr' else ''}line {finding.line_no}"
        if place not in places:
            places.append(place)
    if len(places) > _MAX_FLAGGED_LINES:
        places[_MAX_FLAGGED_LINES:] = [f"and {len(places) - _MAX_FLAGGED_LINES} more"]
    return f"flagged: {', '.join(places)}" if places else ""


def _findings(run: Envelope) -> str:
    findings = sorted(_above("Info", run), key=lambda finding: (-_rank(finding), finding.rule))
    if not findings:
        return ""
    rules = ", ".join(dict.fromkeys(_one_line(finding.rule) for finding in findings))
    others = _counted(run.findings_omitted, "other", " not listed")
    return f"{_counted(len(findings), 'finding')}: {rules}" + (f", and {others}" if others else "")


def _above(severity: str, run: Envelope) -> list[Finding]:
    return [finding for finding in run.findings if _rank(finding) > _RANKS[severity]]


def _rank(finding: Finding) -> int:
    # A severity that we do not know must not go unmentioned.
    return _RANKS.get(finding.severity, len(_RANKS))


def _counted(count: int, noun: str, rest: str = "") -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}{rest}" if count else ""


def _one_line(field: str) -> str:
    """A field is inert already, but one from a bundle could hold a newline or a marker."""
    return " ".join(field.translate(_BRACKETS).splitlines())
