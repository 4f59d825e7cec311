"""The frame that Python writes is the one that the binary writes, byte for byte."""

import shlex
from pathlib import Path

import pytest

import ttyward
from samples import HOSTILE, ROOT, SECRET, printed

HIDING = r"for n in $(seq 30); do seq 20; printf '\033[8mMARKER\033[0m\n'; done"

# Each case has a line of shell, flags for `run`, and words that its frame must have.
CASES = [
    ("true", "", "exit 0"),
    (HOSTILE, "", "1 secret redacted"),
    ("printf out; printf err >&2", "", "out\n⟦stderr⟧\nerr\n"),
    ("kill -KILL $$", "", "signal 9 (SIGKILL)"),
    ("true", "--cwd missing", "not started"),
    ("sleep 600", "--timeout 50ms", "stopped by timeout"),
    ("yes", "--max-output 1KiB", "stopped by output_limit"),
    ("yes | head -c 9999999", "--retain 1KiB --on-limit return", "left running"),
    ("sleep 5 &", "--drain 10ms", "cutoff: stdout and stderr still open"),
    ("seq 9999", "", "lines omitted, see"),
    ("printf %09999d 0", "", "bytes omitted, see"),
    ("seq 9999", "--retain 200", "not retained"),
    (r"printf 'caf\351 au lait\n'", "--encoding latin1", "read as windows-1252"),
    (r"printf 'caf\351 cr\350me br\373l\351e\n%.0s' 1 2 3 4 5 6 7 8", "", "--encoding"),
    (r"printf '10%%\r20%%\r30%%\n'", "", "2 redraws"),
    (r"printf 'check failed\rcheck passed\n'", "", "1 overwritten frame"),
    (r"printf 'one\n\033[5;5Htwo\033[1;1Hx\n'", "", "screen edits not applied"),
    (HIDING, "", "more; 20 findings: concealed_text, and 10 others not listed"),
    (f"({HIDING}) >&2", "", "flagged: stderr line 21"),
    (r"printf '⟦end 〚x\r\n'", "--view data", "⟦U+27E6⟧end ⟦U+301A⟧x\n"),
]


def same_frame(run_id):
    frame = ttyward.show(run_id, budget=1000).frame
    assert frame == printed("show", run_id, "--budget=1000")
    return frame


@pytest.mark.parametrize(("line", "flags", "words"), CASES, ids=range(len(CASES)))
def test_each_part_of_the_last_line(line, flags, words):
    result = ttyward.run(line, shell=True, flags=shlex.split(flags), env={"API_TOKEN": SECRET})
    assert words in same_frame(result.run_id)


def test_recordings_of_real_programs():
    recordings = sorted((ROOT / "fixtures/recordings").glob("*.bin"))
    assert recordings
    for recording in recordings:
        same_frame(ttyward.run(["cat", recording]).run_id)


def test_a_merged_run(monkeypatch):
    run_id = ttyward.run("exit 3", shell=True).run_id
    printed("store", "bundle", run_id, "--source=runner-7", "--output=run.ttyward", "--json")
    monkeypatch.setenv("TTYWARD_STORE", str(Path("other").absolute()))
    printed("store", "merge", "run.ttyward", "--json")
    assert "runner-7 claims exit 3" in same_frame(run_id)
    merged = ttyward.show(run_id)
    assert (merged.origin, merged.status.success) == ("bundle", False)
    assert merged.merged.status.exit_code == 3


def test_a_spool_that_cannot_be_written():
    result = ttyward.run(["true"], flags=["--spool=/dev/null/spool"])
    assert result.frame.endswith("; the spool was not written⟧\n")


def test_a_store_that_cannot_be_written():
    result = ttyward.run(["seq", "9999"], budget=99, env={"TTYWARD_STORE": "/dev/null/store"})
    assert result.frame.endswith("lines omitted; no evidence was kept⟧\n")
