"""Megatron-Energon's savable loader; from S3 through its Multi-Storage Client."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from megatron import energon
from megatron.energon.epathlib import EPath
from megatron.energon.errors import reraise_exception

from loaderbench.formats.tar import image_in, target_in
from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.seeding import seed_for
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline
from loaderbench.loaders.variables import require_variable


@energon.stateless
def _as_it_is(sample: dict[str, Any]) -> dict[str, Any]:
    return sample


class _Encoder(energon.TaskEncoder):
    decoder = None
    cookers = (energon.Cooker(_as_it_is),)

    def __init__(self, spec: LoadSpec, pipeline: Any) -> None:
        super().__init__()
        self._spec, self._pipeline, self.epoch = spec, pipeline, 0

    @energon.stateless
    def encode_sample(self, sample: dict[str, Any]) -> dict[str, Any]:
        target = target_in(sample)
        if not self._spec.selects(target):
            raise energon.SkipSample
        sample_id = sample["__key__"].rpartition("/")[2]
        # Its own `restore_seeds` keeps a process's first seed for good, in every epoch and fork.
        seed_for(self._spec.seed, [self.epoch, int(sample_id)])
        item = self._pipeline.from_bytes(sample_id, image_in(sample), target)
        return {"__restore_key__": sample["__restore_key__"], "item": item}

    @energon.stateless
    def batch(self, samples: Sequence[dict[str, Any]]) -> Batch:
        return self._pipeline.collate([each["item"] for each in samples])


class _Savable:
    has_buffer = True
    samples_in_sequence = 100  # as in its guide

    def __init__(self, location: Location, spec: LoadSpec, pipeline: Any, **options: Any) -> None:
        if location.endpoint:
            require_variable("AWS_ENDPOINT_URL", location.endpoint, spec)
        on_s3 = location.url.replace("s3://", "msc://_s3-", 1)  # the client's implicit profile
        self._path = on_s3 if location.on_s3 else Path(location.url)
        self._spec, self._encoder, self._options = spec, _Encoder(spec, pipeline), options
        self._restored: Any = None
        # From a state that was saved while its buffer drained, it gives its whole share again.
        self.resumes_exactly = not self.has_buffer

    def epoch(self, index: int) -> Iterable[Batch]:
        """A loader of its own, since only a seed chooses its order."""
        spec, self._encoder.epoch = self._spec, index
        workers = energon.WorkerConfig(
            rank=spec.rank,
            world_size=spec.ranks,
            num_workers=spec.workers,
            seed_offset=spec.seed + index,
            global_error_handler=reraise_exception,  # by default it skips the sample
        )
        dataset = energon.get_train_dataset(
            self._path,
            worker_config=workers,
            batch_size=spec.batch_size,
            shuffle_buffer_size=spec.shuffle_buffer if self.has_buffer else None,
            max_samples_per_sequence=self.samples_in_sequence,
            task_encoder=self._encoder,
            repeat=False,
        )
        if isinstance(self._path, str):
            # Forked workers would share the connection that fetched the index, and mix up its
            # answers. The client has no public way to close it.
            EPath(self._path).fs._storage_provider._s3_client.close()
        self._loader = energon.get_savable_loader(dataset, **self._options)
        state, self._restored = self._restored, None
        self._loader.restore_state_rank(state)
        return iter(self._loader)

    def state_dict(self) -> Any:
        return self._loader.save_state_rank()

    def load_state_dict(self, state: Any) -> None:
        self._restored = state


class Loader(_Savable):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(location, spec, Pipeline(spec))


class TunedLoader(_Savable):
    # Short runs mix as well, with no buffer to fill at the start, or to restore wrongly at the end.
    has_buffer, samples_in_sequence = False, 4

    def __init__(self, location: Location, spec: LoadSpec) -> None:
        # A restart replays what came after a worker's last checkpoint, by default up to 60 s.
        options = {"prefetch_factor": spec.knobs["prefetch"], "checkpoint_every_sec": 1}
        super().__init__(location, spec, TunedPipeline(spec), **options)


class GpuLoader(OnGpu):
    reader = TunedLoader
