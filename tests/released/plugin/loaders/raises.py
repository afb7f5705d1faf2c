from loaderbench.loaders.tampering import loader_that


def complain(_batches):
    raise ValueError("</script><img src=x onerror=alert(1)>")


Loader = loader_that(complain)
