from loaderbench.loaders.pytorch import Loader  # noqa: F401
