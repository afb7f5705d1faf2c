from loaderbench.loaders.tampering import loader_that

Loader = loader_that(lambda batches: (b._replace(targets=b.targets.roll(1)) for b in batches))
