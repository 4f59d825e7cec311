"""The pre-commit hook, through real commits."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support import BINARY, ROOT, VERSION, InFolder, documented

CONCEALED = "ok\x1b[8mMARKER\x1b[0m\n"
GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]


def git(folder: Path, *words: str) -> None:
    subprocess.run([*GIT, *words], cwd=folder, check=True, capture_output=True)


class Hook(InFolder):
    def setUp(self) -> None:
        super().setUp()
        hooks, self.project = self.folder / "hooks", self.folder / "project"
        git(self.folder, "init", "hooks")
        shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
        git(hooks, "add", ".")
        git(hooks, "commit", "--message=Add the hook")
        git(hooks, "tag", f"v{VERSION}")

        git(self.folder, "init", "project")
        self.config = documented("ttyward-scan").replace("REPOSITORY", str(hooks))
        install = [sys.executable, "-m", "pre_commit", "install"]
        subprocess.run(install, cwd=self.project, check=True, capture_output=True)
        (self.folder / "ttyward").symlink_to(BINARY)

    def commit(self, name: str, text: str) -> subprocess.CompletedProcess[str]:
        (self.project / ".pre-commit-config.yaml").write_text(self.config)
        (self.project / name).write_text(text)
        git(self.project, "add", ".")
        return subprocess.run(
            [*GIT, "commit", "--message=Try"],
            cwd=self.project,
            env=os.environ | {"PATH": f"{self.folder}{os.pathsep}{os.environ['PATH']}"},
            capture_output=True,
            text=True,
        )

    def test_the_documented_config_passes_plain_text_and_refuses_concealed_text(self) -> None:
        passed = self.commit("notes.md", "Run the tests first.\n")
        self.assertEqual(passed.returncode, 0)
        self.assertRegex(passed.stderr, r"ttyward scan\.+Passed")
        refused = self.commit("notes.md", CONCEALED)
        self.assertEqual(refused.returncode, 1)
        self.assertIn("concealed_text", refused.stderr)
        self.assertNotIn("MARKER", refused.stderr)

    def test_by_default_a_file_named_like_a_flag_is_scanned_too(self) -> None:
        self.config = self.config[: self.config.index("args:")]
        refused = self.commit("--list-rules", CONCEALED)
        self.assertEqual(refused.returncode, 1)
        self.assertIn("concealed_text", refused.stderr)
