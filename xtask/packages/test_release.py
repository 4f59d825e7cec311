"""The release workflow, and what `cargo binstall` is told of its files."""

import re
import subprocess
import tarfile
import tomllib

from support import ARCH, ROOT, SYSTEM, VERSION, InFolder, release_tarball

TARGETS = {"linux": "unknown-linux-gnu", "macos": "apple-darwin"}


def binstall(key: str, arch: str, system: str) -> str:
    """A template of the metadata, filled in for a platform."""
    manifest = tomllib.loads((ROOT / "crates/cli/Cargo.toml").read_text())
    table = manifest["package"]["metadata"]["binstall"]
    table |= table["overrides"].get(f"{arch}-{TARGETS[system]}", {})
    values = {"repo": "REPOSITORY", "version": VERSION, "target-arch": arch, "bin": "ttyward"}
    return re.sub(r"\{ (\S+) \}", lambda match: values[match[1]], table[key])


class Release(InFolder):
    def test_the_workflows_pass_actionlint(self) -> None:
        self.require("actionlint")
        self.assertEqual(subprocess.call(["actionlint", *ROOT.glob(".github/workflows/*")]), 0)

    def test_binstall_finds_the_binary_in_each_platforms_tarball(self) -> None:
        tarball = release_tarball(self.folder)
        with tarfile.open(tarball) as archive:
            members = archive.getnames()
        here = f"{ARCH}-{SYSTEM}"
        for arch in ["x86_64", "aarch64"]:
            for system in TARGETS:
                there = f"{arch}-{system}"
                url = f"REPOSITORY/releases/download/v{VERSION}/{tarball.name}"
                self.assertEqual(binstall("pkg-url", arch, system), url.replace(here, there))
                paths = [member.replace(here, there) for member in members]
                self.assertIn(binstall("bin-dir", arch, system), paths)
