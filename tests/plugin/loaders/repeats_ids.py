from loaderbench.loaders.tampering import loader_that


def repeat_in_place_of_another(batches):
    first, _second, *rest = batches
    return [first, first, *rest]


Loader = loader_that(repeat_in_place_of_another)
