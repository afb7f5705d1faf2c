"""The tuned PyTorch loader under a second name."""

from loaderbench.loaders.pytorch import TunedLoader

Loader = TunedLoader
