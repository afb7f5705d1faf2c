# Hambardzumyan et al., arXiv 2209.10785, section 6.3: the same data from a disk, S3 and MinIO.
datasets:
  random: {samples: 50000}
experiments:
  lakehouse-streaming:
    datasets: [random]
    loaders: [deeplake3, squirrel, webdataset]
    storages: [local, emulated-region, minio]
    transform: decode
    epochs: 1
    references: false
    budget_s: 0
