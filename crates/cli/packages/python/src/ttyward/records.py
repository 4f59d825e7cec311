"""What ttyward reports, with the names that its JSON has.

`docs/run.schema.json` and `docs/text.schema.json` describe each field, and a test holds these types
to them. Each choice ends in `| str`, because a later release may add values.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from . import _frame

Availability = Literal["not_kept", "kept", "expired"] | str
Containment = Literal["process_group", "tree"] | str
End = Literal["eof", "cutoff"] | str
EvidenceFailure = Literal["store", "spool"] | str
Mode = Literal["pipes", "merged", "pty"] | str
OmittedReason = (
    Literal["budget", "retention", "passing", "progress", "repeats", "listing", "known", "binary"]
    | str
)
OnLimit = Literal["drain", "stop", "return"] | str
Origin = Literal["supervisor", "spool", "hook", "proxy", "bundle"] | str
Severity = Literal["Info", "Low", "Medium", "High"] | str
SpawnFailure = Literal["not_found", "not_executable", "setup"] | str
State = Literal["running", "finished", "incomplete"] | str
StoppedBy = Literal["timeout", "idle_timeout", "output_limit", "rate_limit", "cancelled"] | str
Stream = Literal["stdout", "stderr"] | str
Trust = Literal["untrusted"] | str
View = Literal["strict", "readable", "data", "line", "color", "screen"] | str


@dataclass(frozen=True, kw_only=True)
class Status:
    """How a run ended. Each field is a separate fact."""

    exit_code: int | None = None
    signal: int | None = None
    signal_name: str | None = None
    stopped_by: StoppedBy | None = None
    interrupted_by: int | None = None
    spawn_error: str | None = None
    spawn_failure: SpawnFailure | None = None
    left_running: bool = False
    claimed_exit_code: int | None = None

    @property
    def success(self) -> bool:
        """Whether it exited with 0 by itself. A command that is stopped can exit with 0 too."""
        return self.exit_code == 0 and self.stopped_by is None


@dataclass(frozen=True, kw_only=True)
class CommandRecord:
    """What was run."""

    argv: list[str]
    executable: str | None = None
    cwd: str | None = None
    truncated: bool = False


@dataclass(frozen=True, kw_only=True)
class Omitted:
    """A part of the cleaned text that was cut. `show` can read it if it is `stored`."""

    first_line: int
    last_line: int
    next_line: int | None = None
    bytes: int
    reason: OmittedReason | None = None
    stored: bool


@dataclass(frozen=True, kw_only=True)
class Removed:
    """What a view removed or replaced, counted by kind."""

    csi: int = 0
    esc: int = 0
    osc: int = 0
    dcs: int = 0
    apc: int = 0
    pm: int = 0
    sos: int = 0
    unterminated: int = 0
    malformed: int = 0
    control: int = 0
    marks: int = 0
    carriage_return: int = 0
    bom: int = 0
    hidden_chars: int = 0
    invalid_bytes: int = 0
    invisible: int = 0
    overwritten_frames: int = 0
    scrolled_rows: int = 0


@dataclass(frozen=True, kw_only=True)
class RawGap:
    """Where the retained raw bytes skip part of a stream."""

    offset: int
    bytes: int
    tail_unparsed_bytes: int
    tail_concealed: bool


@dataclass(frozen=True, kw_only=True)
class StreamRecord:
    """A stream's text, and what was done to it."""

    text: str
    encoding: str
    observed_bytes: int
    retained_bytes: int
    end: End
    sha256: str | None = None
    truncated: bool
    omitted: list[Omitted]
    removed: Removed
    raw_artifact: str | None = None
    raw_gap: RawGap | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One rule that matched on one line. It holds none of the command's text."""

    rule: str
    severity: Severity
    stream: Stream | None = None
    line_no: int
    count: int
    message: str


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What the store has of a run."""

    text: Availability
    raw: Availability
    sealed: bool
    error: str | None = None
    failure: EvidenceFailure | None = None


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The limits that were in force. None means that a limit was off."""

    timeout_ms: int | None = None
    idle_timeout_ms: int | None = None
    max_output_bytes: int | None = None
    max_rate_bytes: int | None = None
    retain_bytes: int
    on_limit: OnLimit
    kill_grace_ms: int
    drain_ms: int


@dataclass(frozen=True, kw_only=True)
class Observed:
    """Bytes that were read from one stream with none from the other between."""

    stream: Stream
    bytes: int


@dataclass(frozen=True, kw_only=True)
class ChunkOrder:
    """The order in which output was read."""

    chunks: list[Observed]
    truncated: bool


@dataclass(frozen=True, kw_only=True)
class Size:
    """A terminal's size."""

    cols: int
    rows: int


@dataclass(frozen=True, kw_only=True)
class Replies:
    """The replies to a command's queries on a terminal."""

    sent: dict[str, int]
    dropped: int


@dataclass(frozen=True, kw_only=True)
class MergedFrom:
    """What a bundle said of a run. Nothing vouches for it."""

    source: str
    origin: Origin
    status: Status


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """What a run did. The command's words are only in the `text` of `stdout` and `stderr`."""

    schema: str
    run_id: str
    trust: Trust
    origin: Origin
    state: State
    command: CommandRecord
    status: Status
    stdout: StreamRecord
    stderr: StreamRecord
    findings: list[Finding]
    findings_omitted: int
    risk_score: float
    redactions: dict[str, int]
    evidence: Evidence
    started_at: datetime
    duration_ms: int
    mode: Mode
    view: View
    order: ChunkOrder
    limits: Limits | None = None
    containment: Containment | None = None
    budget_bytes: int | None = None
    given_bytes: int | None = None
    brief: bool = False
    decision_id: str | None = None
    size: Size | None = None
    replies: Replies | None = None
    pid: int | None = None
    merged: MergedFrom | None = None

    @property
    def frame(self) -> str:
        """The run as text for a model, between two lines that output cannot forge."""
        return _frame.frame(self)


@dataclass(frozen=True, kw_only=True)
class TextRecord(StreamRecord):
    """The result of `clean`."""

    schema: str
    view: View
    findings: list[Finding]
    findings_omitted: int
    risk_score: float
    redactions: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Cause:
    """The line of a flagged passage that an action took something from."""

    line_no: int
    line: str


@dataclass(frozen=True, kw_only=True)
class Hit:
    """One rule of `scan` that matched on one line."""

    rule: str
    severity: Severity
    reason: str
    source: str
    line_no: int
    matched: str
    line: str
    hidden_by: str | None = None
    entry_kind: str | None = None
    author: str | None = None
    cause: Cause | None = None


@dataclass(frozen=True, kw_only=True)
class Note:
    """Something to know about a source that was scanned."""

    source: str
    message: str
    unreadable: bool = False


@dataclass(frozen=True, kw_only=True)
class ScanReport:
    """The result of `scan`. A score of zero proves nothing."""

    schema: str
    risk_score: float
    sources_scanned: int
    lines_scanned: int
    lines_not_understood: int
    hits: list[Hit]
    hits_omitted: int
    notes: list[Note]
