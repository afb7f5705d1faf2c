"""NVIDIA DALI's pipeline over single files."""

import re
from collections.abc import Iterator
from typing import Any

from nvidia.dali import Pipeline, fn
from nvidia.dali.plugin.pytorch import DALIGenericIterator, DALIRaggedIterator, LastBatchPolicy

from loaderbench.loaders.contract import Batch, LoadSpec, Location, Unsupported
from loaderbench.loaders.dali_operations import transformed_by_dali
from loaderbench.loaders.on_gpu import own_gpu, required_gpu
from loaderbench.loaders.own_operators import refuse_what_needs_python
from loaderbench.loaders.single_files import own_index, selected_files
from loaderbench.loaders.variables import require_variable
from loaderbench_runtime.batches import parse_target

_OUTPUTS = ["images", "positions"]


def _read_index(location: Location) -> bytes:
    with Pipeline(1, 1, None) as pipeline:
        pipeline.set_outputs(fn.readers.file(file_root=location.url, files=["index.json"])[0])
    try:
        return pipeline.run()[0].at(0).tobytes()
    except RuntimeError as error:
        # Its one other way is to verify nothing, which is not ours to choose for a user's keys.
        if re.search(r"curlCode: (60|77)\b", str(error)):
            raise Unsupported(
                "over TLS it trusts only /etc/pki/tls/certs/ca-bundle.crt, which is missing here "
                "or lacks this storage's CA"
            ) from error
        raise


class _Graph:
    def __init__(self, location: Location, spec: LoadSpec, gpu: Any, tuned: bool) -> None:
        refuse_what_needs_python("DALI", spec)
        if location.endpoint:
            require_variable("AWS_ENDPOINT_URL", location.endpoint, spec)
        self._url, self._spec, self._tuned = location.url, spec, tuned
        self._gpu = gpu.index if gpu else None
        self._files = selected_files(own_index(location) or _read_index(location), spec)
        self._checkpoint: Any = None
        # A checkpoint can be given only to a pipeline that has not started.
        self._batches = None if spec.saves_state else self._start(spec.seed)

    def _start(self, seed: int) -> Any:
        spec, gpu = self._spec, self._gpu
        ahead = spec.knobs.get("prefetch", 2)
        threads = max(1, spec.workers)
        checkpoint, self._checkpoint, self._seed = self._checkpoint, None, seed
        with Pipeline(
            spec.batch_size,
            threads,
            gpu,
            seed + spec.rank,
            prefetch_queue_depth=ahead,
            enable_checkpointing=spec.saves_state,
            checkpoint=checkpoint,
        ) as pipeline:
            jpegs, positions = fn.readers.file(
                name="files",
                file_root=self._url,
                files=[name for _id, name, _target in self._files],
                shuffle_after_epoch=spec.train,
                shuffle_after_epoch_seed=seed,
                shard_id=spec.rank,
                num_shards=spec.ranks,
                pad_last_batch=True,  # so that no batch holds two epochs; PARTIAL cuts that off
            )
            images = transformed_by_dali(jpegs, spec, gpu is not None, self._tuned)
            pipeline.set_outputs(images, positions)
        options = {"reader_name": "files", "last_batch_policy": LastBatchPolicy.PARTIAL}
        if spec.ragged:
            tags = [DALIRaggedIterator.SPARSE_LIST_TAG, DALIRaggedIterator.DENSE_TAG]
            return DALIRaggedIterator(pipeline, _OUTPUTS, output_types=tags, **options)
        return DALIGenericIterator(pipeline, _OUTPUTS, **options)

    def epoch(self, index: int) -> Iterator[Batch]:
        # Its iterator cannot be reset within an epoch, so a cut-off costs a new one.
        seed = self._seed if self._checkpoint else self._spec.seed + index
        batches, self._batches = self._batches or self._start(seed), None
        self._running = batches
        for (outputs,) in batches:
            yield self._batch(*map(outputs.get, _OUTPUTS))
        batches.reset()
        self._batches = batches

    def state_dict(self) -> dict[str, Any]:
        return {"seed": self._seed, "checkpoint": self._running.checkpoints()[0]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._seed, self._checkpoint = state["seed"], state["checkpoint"]

    def _batch(self, images: Any, positions: Any) -> Batch:
        files = [self._files[position] for position in positions.reshape(-1).tolist()]
        if self._tuned and self._spec.ragged:
            images = [image.permute(2, 0, 1) for image in images]
        elif self._tuned:
            images = images.permute(0, 3, 1, 2)
        targets = [parse_target(target, self._spec.task) for _id, _name, target in files]
        return Batch([sample_id for sample_id, _name, _target in files], images, targets)


class Loader(_Graph):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(location, spec, own_gpu(spec), tuned=False)


class TunedLoader(_Graph):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(location, spec, None, tuned=True)


class GpuLoader(_Graph):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(location, spec, required_gpu(spec), tuned=True)
