import ctypes

from loaderbench.loaders.tampering import loader_that

Loader = loader_that(lambda batches: [next(batches), ctypes.string_at(0)])
