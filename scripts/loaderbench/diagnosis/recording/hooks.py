"""Hooks into torch's DataLoader, in a job's own process. Nothing here may harm the job."""

import os
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

from torch.utils.data import DataLoader, dataloader

from loaderbench.diagnosis.recording import parallelism, sites
from loaderbench.diagnosis.recording.recorder import Recorder


def attach(recorder: Recorder) -> None:
    sites.note_sites()
    parallelism.note_meshes()
    _Hooks(recorder).install()


class _Hooks:
    """Tells the recorder of each epoch and batch."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._thread = threading.local()  # so that the calls within a call are left alone
        os.register_at_fork(after_in_child=self._forget_calls)

    def install(self) -> None:
        base = dataloader._BaseDataLoaderIter
        self._after(base, "__init__", self._recorder.note_iterator)
        self._after(DataLoader, "__len__", self._recorder.note_length)
        base.__next__ = self._around(base.__next__, self._recorder.around_next)
        # Subclasses that come later, as torchdata's do, are hooked when they are defined.
        base.__init_subclass__ = classmethod(lambda kind, **_options: self._hook_iterator(kind))
        for kind in base.__subclasses__():
            self._hook_iterator(kind)

    def _forget_calls(self) -> None:
        self._thread = threading.local()

    def _hook_iterator(self, kind: Any) -> None:
        recorder = self._recorder
        for name, hook in {
            "__init__": recorder.around_start,
            "_reset": recorder.around_start,
            "_shutdown_workers": recorder.around_stop,
        }.items():
            if name in vars(kind):
                setattr(kind, name, self._around(vars(kind)[name], hook))
        if next_data := vars(kind).get("_next_data"):
            kind._next_data = lambda iterator: recorder.batch_in(iterator, next_data(iterator))

    def _after(self, kind: Any, name: str, hook: Callable[..., None]) -> None:
        method = getattr(kind, name)

        @wraps(method)
        def hooked(holder: Any, *arguments: Any, **options: Any) -> Any:
            result = method(holder, *arguments, **options)
            self._recorder.guarded(hook, holder, result, *arguments, *options.values())
            return result

        setattr(kind, name, hooked)

    def _around(self, method: Any, hook: Callable[..., Any]) -> Any:
        """The hook runs before the method, and returns what is to run after it."""

        @wraps(method)
        def hooked(iterator: Any, *arguments: Any, **options: Any) -> Any:
            thread = self._thread
            is_outermost = not getattr(thread, "is_inside", False)
            after = self._recorder.guarded(hook, iterator) if is_outermost else None
            thread.is_inside = True
            try:
                try:
                    result = method(iterator, *arguments, **options)
                except StopIteration as end:
                    self._recorder.guarded(after, end)
                    raise
                except BaseException:
                    self._recorder.guarded(self._recorder.note_error)
                    raise
                self._recorder.guarded(after, result)
            finally:
                thread.is_inside = not is_outermost
            return result

        return hooked
