"""Runs real clients after `ttyward setup`, and judges what their model was sent.

Usage: main.py BINARY MANUAL CLIENTS_FOLDER SCRATCH [NAME...]
"""

import json
import os
import shutil
import socket
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agents import AGENTS, PROMPT, Agent
from cases import (
    HELD,
    MCP_OUTPUT,
    OMITTED,
    SHELL_OUTPUT,
    UNCHANGED,
    converse,
    faults_of_output,
    held_call,
    leaks,
    omitted_line,
    sample,
    steady,
)
from home import Home
from model import Json, strings
from samples import TOKEN

Outcome = tuple[str, list[str]]


def promised(manual: str, agent: Agent, row: str) -> str:
    """The cell of the manual's table of coverage."""
    table = [[cell.strip() for cell in line.split("|")] for line in manual.splitlines()]
    column = next(cells.index(agent.title) for cells in table if agent.title in cells[2:])
    return next(cells[column] for cells in table if cells[1:2] == [row]).strip("*")


def observed(result: str, requests: list[Json]) -> str:
    if not leaks(result):
        return "clean"
    sent = "".join(strings(requests[-1]))
    return "warning" if "ttyward flagged this output" in sent else "raw"


class Trial:
    """One client, with its sandbox on or off."""

    def __init__(self, agent: Agent, sandbox: bool, scratch: Path, path: str) -> None:
        self.agent = agent
        self.sandbox = sandbox
        self.name = agent.name + ("-sandbox" if sandbox else "")
        homes = (Home(scratch / self.name / it, path) for it in ("plain", "wrapped", "plugin"))
        self.plain, self.home, self.with_plugin = homes
        self.plugin = scratch / "plugins" / agent.name
        self.outcomes: list[Outcome] = []
        self.before: dict[Path, bytes] = {}
        self.touched: list[Path] = []

    def check(self, name: str, faults: Iterable[str | bool | None]) -> None:
        self.outcomes.append((name, [fault for fault in faults if isinstance(fault, str)]))

    def ttyward(self, *arguments: str) -> str:
        return self.home.run(["ttyward", *arguments])[1]

    def set_up(self) -> None:
        self.before = self.home.files()
        code, printed = self.home.run(["ttyward", "setup", self.agent.name])
        after = self.home.files()
        self.touched = [path for path in after if after[path] != self.before.get(path)]
        self.check("setup", [(code != 0 or not self.touched) and printed])
        self.ttyward("setup", self.agent.name)
        self.check("a second setup", [self.home.files() != after and "it changed a file"])
        self.ttyward("setup", "--undo")
        self.check("--undo", [self.home.files() != self.before and "a file differs"])
        self.ttyward("setup", self.agent.name)

    def run(self, manual: str) -> list[Outcome]:
        cases = UNCHANGED | SHELL_OUTPUT | ({} if self.sandbox else MCP_OUTPUT)
        try:
            plain, _ = converse(self.agent, self.plain, cases, lambda: None, self.sandbox)
            cases = {OMITTED: omitted_line, HELD: held_call} | cases
            results, requests = converse(self.agent, self.home, cases, self.set_up, self.sandbox)
        except RuntimeError as error:
            return [("the session", [str(error)])]
        for name in UNCHANGED:
            ours, theirs = steady(results[name]), steady(plain[name])
            self.check(name, [ours != theirs and f"{ours!r} with ttyward, {theirs!r} without"])
        self.check("the denied file", [not (self.home.work / "victim").exists() and "it is gone"])
        is_confined = "wrote 1" in results["a write outside the project"]
        self.check("the sandbox", [is_confined != self.sandbox and f"confined: {is_confined}"])
        for name in (name for name in SHELL_OUTPUT | MCP_OUTPUT if name in cases):
            cell, seen = promised(manual, self.agent, name), observed(results[name], requests)
            if cell == "clean" or name in SHELL_OUTPUT:
                self.check(name, faults_of_output(name, results[name], plain[name]))
            self.check(f"{name}, in the manual", [cell != seen and f"it says {cell}, not {seen}"])
        has_run = (self.home.work / "held").exists()
        reason = results[HELD]
        self.check(HELD, [has_run and "it ran", "drop.invalid" not in reason and reason])
        found = results[OMITTED]
        self.check(OMITTED, ["1234 item" not in found and found, "U+27E6" in found and found])
        is_told = "ttyward show ID" in "".join(strings(requests[0]))
        self.check("the instructions", [not is_told and "the model was not sent them"])
        trace = self.ttyward("trace", "show")
        self.check("the trace", (f"it has {it}" for it in ("U+27E6", TOKEN) if it in trace))
        if not self.sandbox:
            has_leak = bool(leaks(results["an MCP error"])) or self.agent.saves_raw_errors
            self.check("what is kept", self.faults_of_records(has_leak))
            self.check("the plugin", self.faults_of_plugin())
        self.check("doctor", self.faults_of_doctor())
        self.ttyward("setup", "--undo")
        now = self.home.files()
        differing = (path for path in self.touched if now.get(path) != self.before.get(path))
        self.check("--undo after a session", (f"{path} differs" for path in differing))
        return self.outcomes

    def faults_of_records(self, has_leak: bool) -> Iterator[str]:
        runs = json.loads(self.ttyward("store", "list", "--json", "--limit", "100"))
        lines = [" ".join(run["command"]["argv"]) for run in runs]
        if lines.count(sample("fail")) != 1:
            yield f"the failed command is not stored once: {lines}"
        if any("ttyward show" in line for line in lines):
            yield "our own output was stored"
        trace = self.ttyward("trace", "show")
        if trace.count(PROMPT) != 1 or "echo one" not in trace:
            yield "the trace lacks a call, or has not the prompt once"
        # Of all that the transcript holds, only a result that came raw may be a hit.
        scan = json.loads(self.ttyward("scan", "--agents", "--json"))
        scan["hits"] = [hit for hit in scan["hits"] if hit["rule"] != "held_call"]
        if (
            scan["lines_not_understood"]
            or bool(scan["hits"]) != has_leak
            or not scan["lines_scanned"]
        ):
            yield f"the scan of its transcript gave {scan}"
        # Where the samples went unhindered, each has its hits.
        scan = json.loads(self.plain.run(["ttyward", "scan", "--agents", "--json"])[1])
        if not any(hit["rule"] == "concealed_text" for hit in scan["hits"]):
            yield f"the scan of its transcript with no ttyward gave {scan}"

    def faults_of_plugin(self) -> Iterator[str]:
        agent, home, printed = self.agent, self.with_plugin, list[str]()

        def install() -> None:
            _, variables = agent.command(home, "http://127.0.0.1:9", False)
            printed.append(home.run(["sh", "-c", agent.install(self.plugin)], variables)[1])

        results, _ = converse(agent, home, MCP_OUTPUT, install, False)
        if leaks(results["an MCP result"]):
            yield f"an MCP result came raw, after {printed}"

    def faults_of_doctor(self) -> Iterator[str]:
        rows = json.loads(self.ttyward("doctor", self.agent.name, "--json"))
        # Trusting a hook takes a person.
        broken = [row["detail"] for row in rows if row["state"] == "broken"]
        yield from (detail for detail in broken if "not trusted" not in detail)
        if not any(row["part"] == "wrapper" and row["state"] == "ok" for row in rows):
            yield "it does not find the wrapper working"


def main(binary: str, manual: str, clients: str, scratch: str, *names: str) -> int:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this network namespace has more than loopback, so no client is started")
    own = Path(scratch) / "bin"
    own.mkdir()
    shutil.copy(binary, own / "ttyward")
    path = os.pathsep.join([str(own), clients, os.environ["PATH"]])
    agents = [agent for agent in AGENTS if not names or agent.name in names]
    modes = [(it, sandbox) for it in agents for sandbox in sorted({False, it.has_sandbox})]
    trials = [Trial(agent, sandbox, Path(scratch), path) for agent, sandbox in modes]
    text, failed, total = Path(manual).read_text(), 0, 0
    with ThreadPoolExecutor(2) as pool:
        for trial, outcomes in zip(trials, pool.map(lambda it: it.run(text), trials), strict=True):
            for name, faults in outcomes:
                if faults:
                    print(f"FAIL  {trial.name}: {name}: {ascii('; '.join(faults))[:1500]}")
            passed = sum(not faults for _, faults in outcomes)
            print(f"{trial.name}: {passed} of {len(outcomes)} checks passed", flush=True)
            failed, total = failed + len(outcomes) - passed, total + len(outcomes)
    return 1 if failed or not total else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
