"""Prints what an exported loader gives for a dataset, or the error with which it refuses.

Arguments: the exported file, the dataset, and optionally a state to go on from.
"""

import json
import runpy
import sys
import warnings

import torch


def epoch_of(file, url, state=None):
    build = runpy.run_path(file)["build"]
    if state:
        loader = build(url, batch_size=4, workers=1, seed=5)
        loader.load_state_dict(torch.load(state))
        return {
            "batches": [b.ids.tolist() for b in loader.epoch(3)],
            "version": loader.state_dict()["version"],
        }
    batches = list(build(url, train=False, batch_size=4, workers=0).epoch(0))
    found = {
        "ids": [n for b in batches for n in b.ids.tolist()],
        "widths": [b.samples.shape[-1] for b in batches],
    }
    if isinstance(batches[0].targets, dict):
        found["lengths"] = [b.targets["lengths"].tolist() for b in batches]
        found["targets"] = [each for b in batches for each in b.targets["targets"]]
    elif batches[0].samples.ndim == 4:
        found["corners"] = [image[0, 8, 8].item() for b in batches for image in b.samples]
    return found


if __name__ == "__main__":
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            found = epoch_of(*sys.argv[1:])
        except ValueError as error:
            found = {"refusal": str(error)}
    print(json.dumps(found | {"warnings": " ".join(str(each.message) for each in warned)}))
