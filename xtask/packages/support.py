"""What the tests in this folder share. `cargo xtask packages workflows` runs them."""

import os
import platform
import re
import shutil
import tarfile
import tempfile
import tomllib
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ACTION = ROOT / "crates/cli/packages/action"
BINARY = Path(os.environ["TTYWARD_BINARY"])
VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]

ARCH = platform.machine().replace("arm64", "aarch64")
SYSTEM = {"Linux": "linux", "Darwin": "macos"}[platform.system()]


class InFolder(unittest.TestCase):
    """Gives each test an empty folder."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def require(self, program: str) -> None:
        if shutil.which(program) is None:
            self.skipTest(f"{program} is not on PATH")


def documented(word: str) -> str:
    """The YAML example of the install page that has this word."""
    page = (ROOT / "docs/install.md").read_text()
    blocks: list[str] = re.findall(r"^```yaml\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)
    [block] = [block for block in blocks if word in block]
    return block


def release_tarball(folder: Path) -> Path:
    """Puts the tarball in the folder: under `dist` the real one, and else one with its layout."""
    made = list(Path(os.environ["TTYWARD_PACKAGES"]).glob(f"ttyward-{VERSION}-*.tar.gz"))
    if made:
        return Path(shutil.copy(made[0], folder))
    name = f"ttyward-{VERSION}-{ARCH}-{SYSTEM}"
    path = folder / f"{name}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=0) as archive:
        archive.add(BINARY, f"{name}/bin/ttyward")
    return path
