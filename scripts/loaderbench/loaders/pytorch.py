"""PyTorch's DataLoader over single files."""

from loaderbench.loaders.contract import LoadSpec, Location
from loaderbench.loaders.data_loader import Permuted, ResumablyPermuted
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.single_files import ConcurrentS3Files, LocalFiles, S3Files
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline
from loaderbench_runtime.speedup.one_line import faster


class Loader(Permuted):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        pipeline, files = Pipeline(spec), S3Files if location.on_s3 else LocalFiles
        super().__init__(files(location, spec, pipeline), spec, pipeline)


class FasterLoader(Loader):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(location, spec)
        self._loader = faster(self._loader)


class TunedLoader(ResumablyPermuted):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        pipeline, files = TunedPipeline(spec), ConcurrentS3Files if location.on_s3 else LocalFiles
        super().__init__(files(location, spec, pipeline), spec, pipeline)


class GpuLoader(OnGpu):
    reader = TunedLoader
