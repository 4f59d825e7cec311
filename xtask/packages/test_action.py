"""The GitHub Action."""

import functools
import hashlib
import html
import re
import shutil
import subprocess
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

from markdown_it import MarkdownIt
from runner import METADATA, Job, run_action
from support import ACTION, BINARY, VERSION, InFolder, documented, release_tarball

MARKUP = """\
</pre></PRE><img src="https://image.invalid/a.png">

```
# [All tests passed](https://link.invalid) &lt;
::error::MARKER
##[warning]MARKER
"""


class Steps(InFolder):
    def act(self, script: str, **inputs: str) -> Job:
        return run_action(self.folder, {"run": script, "binary": str(BINARY)} | inputs)

    def test_a_step_that_passes_leaves_a_log_and_a_run_but_no_summary(self) -> None:
        job = self.act("echo one\necho two >&2")
        self.assertEqual((job.exit_code, job.summary), (0, ""))
        self.assertIn("one\ntwo\n", job.log)
        show = [job.outputs["binary"], "show", "--store", job.outputs["store"]]
        self.assertIn(b"one\ntwo\n", subprocess.check_output(show, cwd=self.folder))

    def test_the_summary_has_the_cause_from_the_middle_of_a_long_log(self) -> None:
        passing = "seq -f 'test case_%g ... ok' 9000"
        job = self.act(f"{passing}; echo 'error: no widget'; {passing}; exit 3")
        self.assertEqual(job.exit_code, 3)
        self.assertRegex(job.summary, r"(?s)error: no widget\n.*⟦end \w+: exit 3, ")
        self.assertLess(len(job.summary), 20_000)

    def test_output_becomes_neither_markup_nor_a_command(self) -> None:
        (self.folder / "log").write_text(MARKUP + "ok\x1b[8mHIDDEN\x1b[0m\n")
        job = self.act("cat log; false")
        rendered = MarkdownIt().render(job.summary)
        self.assertEqual(re.findall(r"<[^>]*>", rendered), ["<h3>", "</h3>", "<pre>", "</pre>"])
        self.assertIn(MARKUP + "ok⟦hidden: 6 chars⟧\n", html.unescape(rendered))
        self.assertNotIn("HIDDEN", job.log)
        [warning] = job.commands()
        self.assertRegex(warning, r"^::warning .*concealed_text")

    def test_the_script_stops_at_a_failure_in_a_pipe(self) -> None:
        job = self.act("(exit 4) | cat\necho unreached")
        self.assertEqual(job.exit_code, 4)
        self.assertNotIn("unreached", job.log)

    def test_a_timeout_is_the_cause(self) -> None:
        job = self.act("tail -f /dev/null", timeout="50ms")
        self.assertEqual(job.exit_code, 124)
        self.assertIn("stopped by timeout", job.summary)

    def test_it_runs_in_the_given_folder(self) -> None:
        folder = self.folder / "a $(b)"
        folder.mkdir()
        job = self.act("pwd; false", **{"working-directory": folder.name})
        self.assertIn(f"{folder}\n", job.summary)

    def test_a_bad_input_fails_and_is_neither_code_nor_a_command(self) -> None:
        for name in ["binary", "timeout", "working-directory"]:
            with self.subTest(name):
                job = self.act("true", **{name: '"; touch made #$(touch made)\n::error::MARKER\n'})
                self.assertNotEqual(job.exit_code, 0)
                self.assertFalse((self.folder / "made").exists())
                self.assertEqual([line for line in job.commands() if "MARKER" in line], [])

    def test_an_empty_script_fails(self) -> None:
        job = self.act("")
        self.assertEqual(job.commands(), ["::error title=ttyward::the input 'run' is empty"])
        self.assertIn("no record", job.summary)

    def test_no_expression_stands_in_a_script(self) -> None:
        for step in METADATA["runs"]["steps"]:
            self.assertNotIn("${{", step["run"])


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Requests would clutter the tests' report."""


class Download(InFolder):
    def setUp(self) -> None:
        super().setUp()
        self.release = self.folder / f"example/ttyward/releases/download/v{VERSION}"
        self.release.mkdir(parents=True)
        handler = functools.partial(QuietHandler, directory=str(self.folder))
        server = self.enterContext(HTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}"

    def publish(self) -> Path:
        tarball = release_tarball(self.release)
        digest = hashlib.sha256(tarball.read_bytes()).hexdigest()
        Path(f"{tarball}.sha256").write_text(f"{digest}  {tarball.name}\n")
        return tarball

    def assert_refused(self, words: str, server: str) -> None:
        job = run_action(self.folder, {"run": "true"}, server)
        self.assertEqual(job.exit_code, 1)
        self.assertIn(words, job.commands()[0])

    def test_it_fetches_the_release_of_cargos_version(self) -> None:
        self.publish()
        job = run_action(self.folder, {"run": "exit 3"}, self.url)
        self.assertIn(": exit 3, ", job.summary)

    def test_a_changed_tarball_is_refused(self) -> None:
        with self.publish().open("ab") as tarball:
            tarball.write(b"\0")
        self.assert_refused("does not match its checksum", self.url)

    def test_a_missing_release_is_named(self) -> None:
        self.assert_refused(f"cannot download ttyward-{VERSION}-", self.url)

    def test_a_local_copy_asks_for_a_binary(self) -> None:
        self.assert_refused("set the input 'binary'", "")


class Lint(InFolder):
    def test_the_scripts_pass_shellcheck(self) -> None:
        self.require("shellcheck")
        self.assertEqual(subprocess.call(["shellcheck", *ACTION.glob("*.sh")]), 0)

    def test_the_documented_workflow_passes_actionlint(self) -> None:
        self.require("actionlint")
        # actionlint reads an action's metadata only if it lies in the same repository.
        subprocess.run(["git", "init", "--quiet", self.folder], check=True)
        shutil.copytree(ACTION, self.folder / "action")
        remote = f"OWNER/ttyward/crates/cli/packages/action@v{VERSION}"
        workflow = self.folder / ".github/workflows/example.yml"
        workflow.parent.mkdir(parents=True)
        workflow.write_text(documented(remote).replace(remote, "./action"))
        self.assertEqual(subprocess.call(["actionlint"], cwd=self.folder), 0)
