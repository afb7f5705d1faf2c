import json
import random
from pathlib import Path

from loaderbench.loaders.transforms import Pipeline


class Loader:
    def __init__(self, location, spec):
        self.folder, self.spec, self.pipeline = Path(location.url), spec, Pipeline(spec)
        self.index = json.loads((self.folder / "index.json").read_text())

    def read(self, sample_id):
        name, target = self.index[sample_id]
        return self.pipeline.from_bytes(sample_id, (self.folder / name).read_bytes(), target)

    def epoch(self, index):
        ids = list(range(self.spec.samples))
        random.Random(self.spec.seed + index).shuffle(ids)
        for start in range(0, len(ids), self.spec.batch_size):
            items = [self.read(each) for each in ids[start : start + self.spec.batch_size]]
            yield self.pipeline.collate(items)
