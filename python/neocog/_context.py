"""Contexts: who owns them, and how a call's notices, failure and Ctrl-C reach the caller."""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_void_p
from typing import Any, Literal, TypedDict

from neocog._checks import encoded
from neocog._errors import NeocogWarning, OutOfMemoryError, error_for
from neocog._library import WARNING, NoticeFunction, ProgressFunction, decoded, lib

Progress = Callable[[str, int, int], object]

_log = logging.getLogger("neocog")


class Settings(TypedDict, total=False):
    """Where a model runs, and how it saves. These are neocog_set()'s, with the same defaults."""

    backend: Literal["auto", "reference", "cpu", "cuda", "cuda-chapter"]
    threads: int
    device: int
    kernels: Literal["fused", "general"]
    precision: Literal["fast", "fp32"]
    isa: Literal["auto", "avx512", "avx2", "portable"]
    overwrite: Literal["yes", "no"]


def warn(text: str) -> None:
    """Warns from the first frame outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(text, NeocogWarning, stacklevel=level)


class Handle(c_void_p):
    """An object of the library's, released with the last reference to it."""

    def __init__(self, free: Callable[["Handle"], None], address: int | None = None) -> None:
        super().__init__(address)
        self._free = free

    def close(self) -> None:
        if self.value:
            self._free(self)
            self.value = None

    __del__ = close


class _Listener:
    """What the callbacks share with a call. Apart from the context, so that there is no cycle."""

    def __init__(self) -> None:
        self.notices: list[tuple[int, str]] = []
        self.progress: Progress | None = None
        self.raised: BaseException | None = None

    def guarded(self, callback: Callable[..., object] | None, *arguments: object) -> bool:
        """Runs Python for the library, and says whether the call must stop."""
        if callback and self.raised is None:
            try:
                callback(*arguments)
            except BaseException as error:  # ctypes would print it and carry on
                self.raised = error
        return self.raised is not None

    def on_notice(self, _user: None, kind: int, text: bytes) -> None:
        self.notices.append((kind, decoded(text)))

    def on_progress(self, _user: None, task: bytes, done: int, total: int) -> bool:
        return self.guarded(self.progress, decoded(task), done, total)


class Context:
    """A neocog_context, for one thread at a time."""

    def __init__(self, settings: Settings) -> None:
        self.process = process = os.getpid()
        current, free = os.getpid, lib.neocog_context_free
        # A child of fork() has none of the context's threads to join.
        self.handle = Handle(
            lambda handle: free(handle) if current() == process else None, lib.neocog_context_new()
        )
        if not self.handle:
            raise OutOfMemoryError("out of memory")
        self.batch = 1024  # crops for one call; it grows while calls are short
        self.listener = _Listener()
        self._on_notice = NoticeFunction(self.listener.on_notice)
        self._on_progress = ProgressFunction(self.listener.on_progress)
        lib.neocog_on_notice(self.handle, self._on_notice, None)
        for name, value in settings.items():
            self.call(lib.neocog_set, encoded(name), encoded(str(value)))

    def call(self, function: Callable[..., int], *arguments: Any) -> None:
        """Makes a short call."""
        self._conclude(function(self.handle, *arguments))

    def run(
        self,
        function: Callable[..., int],
        *arguments: Any,
        progress: Progress | None = None,
        held: list[str] | None = None,
    ) -> None:
        """Makes a long call, which Ctrl-C or an exception from `progress` cancels.

        The call has a thread of its own. On this one, a signal's handler would run as a callback
        is entered, where its exception is lost. Given `held`, the warnings go there and are not
        raised.
        """
        done = threading.Event()
        statuses: list[int] = []

        def work() -> None:
            lib.neocog_on_progress(self.handle, self._on_progress, None)
            self.listener.guarded(lambda: statuses.append(function(self.handle, *arguments)))
            lib.neocog_on_progress(self.handle, None, None)
            done.set()

        self.listener.progress = progress
        worker = threading.Thread(target=work, name="neocog")
        try:
            worker.start()
            while not done.wait(0.1):
                pass
        except BaseException as error:
            self.listener.raised = error
            if worker.is_alive():
                done.wait()
        self.listener.progress = None
        if self.listener.raised:
            raise self.listener.raised
        if held is not None:
            held += [text for kind, text in self.listener.notices if kind == WARNING]
            self.listener.notices.clear()
        self._conclude(statuses[0])

    def _conclude(self, status: int) -> None:
        notices, self.listener.notices = self.listener.notices, []
        for kind, text in notices:
            if kind == WARNING:
                warn(text)
            else:
                _log.info("%s", text)
        if status:
            raise error_for(status, decoded(lib.neocog_error(self.handle)))


class Contexts:
    """Contexts with the same settings: one for each thread that is in a call."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.backend_used = ""
        self._idle = [Context(settings)]

    @contextmanager
    def borrow(self) -> Iterator[Context]:
        try:
            while (context := self._idle.pop()).process != os.getpid():
                pass
        except IndexError:
            context = Context(self.settings)
        try:
            yield context
        finally:
            if context.listener.raised is None:  # else a cancelled call may still be using it
                used = decoded(lib.neocog_backend_used(context.handle))
                self.backend_used = used or self.backend_used
                self._idle.append(context)
