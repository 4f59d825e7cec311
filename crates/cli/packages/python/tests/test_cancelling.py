"""Cancelling stops the whole tree before the caller goes on."""

import asyncio
import os
import select
import shutil
import signal
import threading

import anyio
import pytest

import ttyward

pytestmark = pytest.mark.skipif(not shutil.which("setsid"), reason="there is no setsid here")

# The grandchild leaves the session, ignores TERM, and holds the FIFO open while it lives. The
# record is larger than a pipe, so ttyward cannot exit unless it is read.
TREE = """seq 100000; setsid sh -c 'trap "" TERM; echo ready; exec sleep 600' > fifo & wait"""
OPTIONS = {"shell": True, "budget": "none", "flags": ["--kill-grace=50ms"]}


@pytest.fixture
def fifo():
    os.mkfifo("fifo")
    descriptor = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    yield descriptor
    os.close(descriptor)


def wait_until_ready(fifo):
    select.select([fifo], [], [], 60)
    assert os.read(fifo, 100) == b"ready\n"


def assert_stopped(fifo):
    # While a writer lives, this raises BlockingIOError.
    assert os.read(fifo, 100) == b""
    assert ttyward.show().status.stopped_by == "cancelled"


@pytest.mark.parametrize("given", [None, bytes(1 << 20)], ids=["no input", "unread input"])
def test_cancelling_a_task(fifo, given):
    async def cancel():
        task = asyncio.create_task(ttyward.arun(TREE, input=given, **OPTIONS))
        await asyncio.to_thread(wait_until_ready, fifo)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert_stopped(fifo)

    asyncio.run(cancel())


def test_cancelling_an_anyio_scope(fifo):
    async def cancel():
        async with anyio.create_task_group() as group:
            group.start_soon(lambda: ttyward.arun(TREE, **OPTIONS))
            await asyncio.to_thread(wait_until_ready, fifo)
            group.cancel_scope.cancel()
        assert_stopped(fifo)

    asyncio.run(cancel())


@pytest.mark.parametrize("given", [None, bytes(1 << 20)], ids=["no input", "unread input"])
def test_keyboard_interrupt(fifo, given):
    def interrupt():
        wait_until_ready(fifo)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A background job inherits INT as ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            ttyward.run(TREE, input=given, **OPTIONS)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert_stopped(fifo)
