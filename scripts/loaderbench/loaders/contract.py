"""What an adapter provides. Adapters import the types from here.

    class Loader:
        def __init__(self, location: Location, spec: LoadSpec) -> None
        def epoch(self, index: int) -> Iterable[Batch]

A class named after a recipe, such as `TunedLoader`, takes the place of `Loader` for that recipe.

A loader that can go on in mid-epoch has two more methods. The state can be pickled, and covers the
batches that have been taken, not those made ahead. It is loaded into a loader that was just built,
whose next call is `epoch` with the interrupted epoch's index.

        def state_dict(self) -> Any
        def load_state_dict(self, state: Any) -> None

If that state is known to lose or repeat samples, the loader sets `resumes_exactly` to False. The
resume study still measures it, but an export then reads the epoch again up to its place.

An epoch delivers each selected sample once over all ranks, shuffled anew, with the last batch kept.
With ranks, torch.distributed is ready before the loader is built. The harness may leave an epoch
unfinished. An adapter holds no clock and no check: the harness times both methods and verifies what
they give.

config/README.md says what data in place and an exported loader ask of an adapter.
"""

from loaderbench_runtime.batches import Batch
from loaderbench_runtime.errors import Unsupported, remark
from loaderbench_runtime.location import Location
from loaderbench_runtime.spec import SHUFFLE_BUFFER, LoadSpec

__all__ = ["SHUFFLE_BUFFER", "Batch", "LoadSpec", "Location", "Unsupported", "remark"]
