from loaderbench.loaders.tampering import loader_that

Loader = loader_that(lambda batches: [first := next(batches), *batches, first])
