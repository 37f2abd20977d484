"""The worker process. It loads the libraries once, then forks a child for each task.

So every task starts from the same state, and one that is stuck in C code or crashes is simply killed.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import os
import pickle
import pkgutil
import selectors
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from verify.checking.tasks import Outcome, Task, send
from verify.errors import InputError


@dataclass
class _Child:
    index: int
    pid: int
    started: float
    deadline: float
    received: bytearray = field(default_factory=bytearray)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not reach the replies, nor the caller's JSON
    signal.signal(signal.SIGTERM, _end_group)
    sys.set_int_max_str_digits(0)  # every task has a time limit instead
    try:
        while True:
            tasks, workers = pickle.load(sys.stdin.buffer)
            for task in tasks:
                _prepare(task.function, task.prepare)
            for reply in _run_all(tasks, workers, replies) if workers else ():
                send(replies, reply)
    finally:
        if not isinstance(sys.exception(), EOFError | BrokenPipeError):
            traceback.print_exc()
        _end_group()


def _end_group(*_: object) -> None:
    """The caller has gone. This process leads a group of its own, which holds every task."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(0, signal.SIGTERM)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


@functools.cache
def _prepare(function: str, prepare: str | None) -> None:
    # Whatever fails here fails again in the task, where it is reported.
    with contextlib.suppress(Exception):
        pkgutil.resolve_name(function)
        if prepare:
            pkgutil.resolve_name(prepare)()
    gc.freeze()


def _run_all(tasks: list[Task], workers: int, replies: IO[bytes]) -> Iterator[tuple[int, Outcome]]:
    waiting = deque(enumerate(tasks))
    running: dict[int, _Child] = {}
    with selectors.PollSelector() as selector:
        selector.register(0, selectors.EVENT_READ)
        while waiting or running:
            while waiting and len(running) < workers:
                pipe, child = _start(*waiting.popleft(), replies)
                running[pipe] = child
                selector.register(pipe, selectors.EVENT_READ)
            soonest = min(child.deadline for child in running.values())
            ready = {key.fd for key, _ in selector.select(soonest - time.monotonic())}
            if 0 in ready:
                raise EOFError
            for pipe, child in list(running.items()):
                if pipe in ready and (chunk := os.read(pipe, 1 << 20)):
                    child.received += chunk
                elif pipe in ready or time.monotonic() >= child.deadline:
                    selector.unregister(pipe)
                    os.close(pipe)
                    yield from _finish(running.pop(pipe), in_time=pipe in ready)


def _start(index: int, task: Task, replies: IO[bytes]) -> tuple[int, _Child]:
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.close(replies.fileno())
            with os.fdopen(writing, "wb") as stream:
                stream.write(_perform(task))
        finally:
            os._exit(0)
    os.close(writing)
    now = time.monotonic()
    return reading, _Child(index, pid, now, now + task.seconds)


def _perform(task: Task) -> bytes:
    """The outcome, and the modules that the task had to import."""
    loaded, started = set(sys.modules), time.monotonic()
    try:
        value = pkgutil.resolve_name(task.function)(*task.args)
        imported = [name for name in sys.modules if name not in loaded]
        return pickle.dumps((Outcome("done", value, time.monotonic() - started), imported))
    except InputError as error:
        outcome = Outcome("refused", str(error), time.monotonic() - started)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(place.filename)}, line {place.lineno}"
        outcome = Outcome("fault", f"{type(error).__name__}: {error} ({where})", time.monotonic() - started)
    return pickle.dumps((outcome, []))


def _finish(child: _Child, in_time: bool) -> Iterator[tuple[int, Outcome]]:
    seconds = time.monotonic() - child.started
    try:
        outcome, imported = pickle.loads(child.received)
    except Exception:  # no reply, or a part of one
        if not in_time:
            os.kill(child.pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
        cause = signal.strsignal(-code) if code < 0 else "it exited"
        yield child.index, Outcome("fault" if in_time else "timeout", f"the process died: {cause}", seconds)
        return
    yield child.index, outcome
    os.waitpid(child.pid, 0)
    # What one task had to import, the next ones find loaded.
    for name in imported:
        with contextlib.suppress(Exception):
            importlib.import_module(name)


if __name__ == "__main__":
    main()
