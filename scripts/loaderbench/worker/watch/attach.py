"""Hooks into torch's DataLoader, in a job's own process. Nothing here may harm the job."""

import os
import sys
import threading
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

from torch.utils.data import DataLoader, dataloader

from loaderbench.model.watching import APPLIES_FASTER, CHECKS, JOURNALS
from loaderbench.worker.watch import parallelism, sites


def attach() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        raise RuntimeError("it needs Python 3.10 or later")
    if CHECKS in os.environ:
        listener = import_module("loaderbench.worker.check.script").Interceptor()
    elif JOURNALS in os.environ:
        recorder = import_module("loaderbench.worker.watch.recorder")
        listener = recorder.Recorder(os.environ[JOURNALS], APPLIES_FASTER in os.environ)
    else:
        return
    sites.note_sites()
    parallelism.note_meshes()
    _Hooks(listener).install()


class _Hooks:
    """Tells the listener of each epoch and batch. An error of its own switches it off."""

    def __init__(self, listener: Any) -> None:
        self._listener = listener
        self._thread = threading.local()  # so that the calls within a call are left alone
        os.register_at_fork(after_in_child=self._forget_calls)

    def install(self) -> None:
        base = dataloader._BaseDataLoaderIter
        self._after(base, "__init__", self._listener.note_iterator)
        self._after(DataLoader, "__len__", self._listener.note_length)
        base.__next__ = self._around(base.__next__, self._listener.around_next)
        # Subclasses that come later, as torchdata's do, are hooked when they are defined.
        base.__init_subclass__ = classmethod(lambda kind, **_options: self._hook_iterator(kind))
        for kind in base.__subclasses__():
            self._hook_iterator(kind)

    def _forget_calls(self) -> None:
        self._thread = threading.local()

    def _hook_iterator(self, kind: Any) -> None:
        listener = self._listener
        for name, hook in {
            "__init__": listener.around_start,
            "_reset": listener.around_start,
            "_shutdown_workers": listener.around_stop,
        }.items():
            if name in vars(kind):
                setattr(kind, name, self._around(vars(kind)[name], hook))
        if next_data := vars(kind).get("_next_data"):
            kind._next_data = lambda iterator: listener.batch_in(iterator, next_data(iterator))

    def _after(self, kind: Any, name: str, hook: Callable[..., None]) -> None:
        method = getattr(kind, name)

        @wraps(method)
        def hooked(holder: Any, *arguments: Any, **options: Any) -> Any:
            result = method(holder, *arguments, **options)
            self._told(hook, holder, result, *arguments, *options.values())
            return result

        setattr(kind, name, hooked)

    def _around(self, method: Any, hook: Callable[..., Any]) -> Any:
        """The hook runs before the method, and returns what is to run after it."""

        @wraps(method)
        def hooked(iterator: Any, *arguments: Any, **options: Any) -> Any:
            thread = self._thread
            is_outermost, thread.is_inside = not getattr(thread, "is_inside", False), True
            try:
                after = self._told(hook, iterator) if is_outermost else None
                try:
                    result = method(iterator, *arguments, **options)
                except StopIteration as end:
                    self._told(after, end)
                    raise
                except Exception:
                    self._told(self._listener.note_error)
                    raise
                self._told(after, result)
            finally:
                thread.is_inside = not is_outermost
            return result

        return hooked

    def _told(self, hook: Callable[..., Any] | None, *arguments: Any) -> Any:
        if hook is None or self._listener.is_off:
            return None
        try:
            return hook(*arguments)
        except Exception:
            self._listener.give_up()
            return None
