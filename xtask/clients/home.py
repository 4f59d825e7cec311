"""A temporary home and project, in which a client runs with none of our environment."""

import json
import os
import signal
import subprocess
from pathlib import Path

from model import Json

DEADLINE_SECONDS = 180


class Home:
    def __init__(self, root: Path, path: str) -> None:
        self.root = root
        self.home = root / "home"
        self.work = root / "work"
        self.tmp = root / "tmp"
        for folder in (self.home, self.work / "sub", self.tmp):
            folder.mkdir(parents=True)
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "PATH": path,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        self.run(["git", "init", "--quiet"])

    def write(self, name: str, content: Json) -> None:
        """Writes text, or anything else as JSON, under the home folder."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
        path.write_text(text)

    def files(self) -> dict[Path, bytes]:
        paths = [*self.home.rglob("*"), *self.work.rglob("*")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def run(self, command: list[str], more: dict[str, str] | None = None) -> tuple[int, str]:
        """Gives the exit code and all output. It goes to a file, which no daemon can hold open."""
        variables = [f"{name}={value}" for name, value in (self.environment | (more or {})).items()]
        log = self.root / "log"
        with log.open("wb") as output:
            child = subprocess.Popen(
                ["env", "-i", *variables, *command],
                cwd=self.work,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            child.wait(DEADLINE_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
        return child.wait(), log.read_text(errors="replace")
