from loaderbench.loaders import pytorch
from loaderbench.loaders.data_loader import data_loader
from loaderbench.loaders.transforms import Pipeline


class Loader:
    def __init__(self, location, spec):
        pipeline = Pipeline(spec)
        self.loader = data_loader(pytorch.LocalFiles(location, spec, pipeline), spec, pipeline)

    def epoch(self, index):
        return self.loader
