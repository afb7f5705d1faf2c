# Hambardzumyan et al., arXiv 2209.10785, section 6.2: reading from the local disk, with no model.
datasets:
  random: {samples: 50000}
experiments:
  lakehouse-local:
    datasets: [random]
    loaders: [deeplake3, squirrel, ffcv, webdataset, pytorch]
    transform: decode
    budget_s: 0
