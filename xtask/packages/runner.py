"""Runs the steps of action.yml as GitHub's runner is documented to."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml
from support import ACTION, ARCH, SYSTEM

METADATA = yaml.safe_load((ACTION / "action.yml").read_text())


@dataclass
class Job:
    """What the Action left behind."""

    exit_code: int
    log: str
    summary: str
    outputs: dict[str, str]

    def commands(self) -> list[str]:
        """The lines of the log that the runner would obey."""
        obeyed = []
        resume = None
        for line in self.log.splitlines():
            if resume is not None:
                if line == resume:
                    resume = None
            elif line.startswith("::stop-commands::"):
                resume = f"::{line.removeprefix('::stop-commands::')}::"
            elif line.lstrip().startswith("::") or "##[" in line:
                obeyed.append(line)
        assert resume is None, "commands were never turned on again"
        return obeyed


def run_action(folder: Path, inputs: dict[str, str], server: str = "") -> Job:
    """With a server, the Action counts as fetched from it. Without one, it is a local copy."""
    context = {"github.action_repository": "example/ttyward" if server else ""}
    for name, declared in METADATA["inputs"].items():
        context[f"inputs.{name}"] = inputs.get(name, declared.get("default", ""))

    def expand(text: str) -> str:
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context.get(match[1], ""), text)

    summary, output = folder / "summary.md", folder / "output"
    summary.write_text("")
    environment = os.environ | {
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTION_PATH": str(ACTION),
        "GITHUB_OUTPUT": str(output),
        "GITHUB_SERVER_URL": server,
        "GITHUB_STEP_SUMMARY": str(summary),
        "RUNNER_ARCH": {"x86_64": "X64", "aarch64": "ARM64"}[ARCH],
        "RUNNER_OS": {"linux": "Linux", "macos": "macOS"}[SYSTEM],
        "RUNNER_TEMP": str(folder),
    }
    exit_code, log = 0, ""
    for step in METADATA["runs"]["steps"]:
        if not is_due(step.get("if"), context, exit_code):
            continue
        output.write_text("")
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", expand(step["run"])],
            cwd=folder,
            env=environment | {name: expand(value) for name, value in step["env"].items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
        )
        exit_code = exit_code or done.returncode
        log += done.stdout.decode()
        context[f"steps.{step['id']}.outcome"] = "failure" if done.returncode else "success"
        for line in output.read_text().splitlines():
            name, value = line.split("=", 1)
            context[f"steps.{step['id']}.outputs.{name}"] = value
    outputs = {name: expand(it["value"]) for name, it in METADATA["outputs"].items()}
    return Job(exit_code, log, summary.read_text(), outputs)


def is_due(condition: str | None, context: dict[str, str], exit_code: int) -> bool:
    if condition is None:
        return exit_code == 0
    match = re.fullmatch(r"always\(\) && (\S+) == '(\w+)'", condition)
    assert match, f"this runner cannot evaluate {condition!r}"
    return context.get(match[1]) == match[2]
