from loaderbench.loaders.webdataset import Loader
