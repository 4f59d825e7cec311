"""Runs a command under ttyward: python3 run.py COMMAND..."""

import json
import subprocess
import sys
from typing import TypedDict


class Status(TypedDict):
    exit_code: int | None


class Stream(TypedDict):
    text: str


class Finding(TypedDict):
    rule: str


class Run(TypedDict):
    """The fields used here; run.schema.json has them all."""

    status: Status
    stdout: Stream
    findings: list[Finding]


def run(argv: list[str]) -> Run:
    # ttyward exits with the command's code, so only a missing record is its own failure.
    done = subprocess.run(
        ["ttyward", "run", "--json", "--", *argv],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        check=False,
    )
    if not done.stdout:
        raise RuntimeError(f"ttyward exited with {done.returncode} and no record")
    record: Run = json.loads(done.stdout)
    return record


if __name__ == "__main__":
    result = run(sys.argv[1:])
    print("exit:", result["status"]["exit_code"])
    print("findings:", ", ".join(finding["rule"] for finding in result["findings"]))
    print(result["stdout"]["text"], end="")
