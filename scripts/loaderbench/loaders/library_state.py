"""The state of an adapter whose library's loader has one."""

from typing import Any

from loaderbench.loaders.contract import LoadSpec, Unsupported


class LibraryState:
    _loader: Any

    def state_dict(self) -> Any:
        return self._loader.state_dict()

    def load_state_dict(self, state: Any) -> None:
        self._loader.load_state_dict(state)


class CountedState(LibraryState):
    """The state of a library that finds its position by counting the delivered samples."""

    _spec: LoadSpec

    @property
    def resumes_exactly(self) -> bool:
        return self._spec.classes is None

    def state_dict(self) -> Any:
        if not self.resumes_exactly:
            raise Unsupported("its state counts what was delivered, which a filter makes wrong")
        return super().state_dict()
