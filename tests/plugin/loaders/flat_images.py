from loaderbench.loaders.tampering import loader_that

Loader = loader_that(lambda batches: (b._replace(samples=b.samples[:, :1, 0]) for b in batches))
