"""Keeps each test apart from the user's settings and from the network."""

import os
import socket

import pytest


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    for name in os.environ.keys() - {"PATH", "PYTHONPATH", "PYTHONPYCACHEPREFIX"}:
        monkeypatch.delenv(name)
    for folder in ("home", "work"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TTYWARD_STORE", str(tmp_path / "store"))
    monkeypatch.chdir(tmp_path / "work")

    def refuse(_socket, address):
        pytest.fail(f"a test tried to connect to {address}")

    monkeypatch.setattr(socket.socket, "connect", refuse)
