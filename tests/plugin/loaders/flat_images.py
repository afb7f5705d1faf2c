from loaderbench.loaders.tampering import loader_that

Loader = loader_that(lambda batches: (b._replace(images=b.images[:, :1, 0]) for b in batches))
