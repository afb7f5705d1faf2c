"""The real PyTorch loader, with a hook for planting a fault in what it delivers."""

from loaderbench.loaders import pytorch


def loader_that(tamper):
    class Loader(pytorch.Loader):
        def epoch(self, index):
            # The first epoch is clean: a harness that checks only that one must fail the tests.
            batches = super().epoch(index)
            return tamper(batches) if index else batches

    return Loader
