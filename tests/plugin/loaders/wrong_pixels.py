from loaderbench.loaders.tampering import loader_that

# Upside down too, since the test's photos overlap, and a neighbour's crop can be a true one.
Loader = loader_that(
    lambda batches: (b._replace(samples=b.samples.roll(1, 0).flip(2)) for b in batches)
)
