"""An adapter's epochs, each in the order of its number, with random numbers of their own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from torch.utils.data import DataLoader

from loaderbench_runtime.adapters import loader_name
from loaderbench_runtime.batches import Batch
from loaderbench_runtime.training.measured import Measured
from loaderbench_runtime.training.randomness import Randomness, seed_from
from loaderbench_runtime.training.source import TrainingData


class Deliveries:
    def __init__(self, measured: Measured, source: TrainingData) -> None:
        self._measured, self._source = measured, source
        self._has_begun = self._has_had_a_state = False
        self.adapter = self._build(source.spec.seed)

    def _build(self, seed: int) -> Any:
        module, spec = self._measured.import_adapter(), replace(self._source.spec, seed=seed)
        with Randomness(seed_from(seed, spec.rank)).in_use():
            return getattr(module, loader_name(spec.recipe, vars(module)))(
                self._source.location, spec
            )

    def close(self) -> None:
        """Ends lasting workers in good order. Left to the collector, each is waited for 5 s."""
        adapter, self.adapter = self.adapter, None
        for part in getattr(adapter, "__dict__", {}).values():
            if isinstance(part, DataLoader) and hasattr(part._iterator, "_shutdown_workers"):
                part._iterator._shutdown_workers()

    def epoch(self, index: int, state: Any) -> Iterator[Batch]:
        seed = self._source.spec.seed
        randomness = Randomness(seed_from(seed, index, self._source.spec.rank))
        if "epoch_order" not in self._measured.keeps:  # its order follows from its seed alone
            self.close()
            self.adapter, index = self._build(seed_from(seed, index)), 0
        elif self._has_had_a_state or (state is not None and self._has_begun):
            self.close()  # Mosaic, for one, applies a state to every epoch up to its own
            self.adapter = self._build(seed)
        self._has_begun, self._has_had_a_state = True, state is not None
        with randomness.in_use():
            if state is not None:
                self.adapter.load_state_dict(state)
            batches = iter(self.adapter.epoch(index))
        for ids, samples, targets in randomness.items_of(batches):
            if checksums := self._source.spec.checksums:
                checksums.verify_files_unless_in_use()
            samples = samples.clone() if self._measured.reuses_buffers else samples
            yield Batch(_as_list(ids), samples, _as_list(targets))


def _as_list(values: Any) -> list[Any]:
    return values.tolist() if hasattr(values, "tolist") else list(values)
