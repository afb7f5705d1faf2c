# Hambardzumyan et al., arXiv 2209.10785, section 6.4: an epoch of ImageNet from S3, in three ways.
datasets:
  imagenet-like: {samples: 1281167}
experiments:
  lakehouse-cloud:
    datasets: [imagenet-like]
    loaders: [pytorch, deeplake3]
    keep_bytes: [false]  # with the real ImageNet, both loaders then read the same bytes
    storages: [emulated-region]
    access: [direct, copy]
    consumer: emulated-a100
    epochs: 1
    references: false
    budget_s: 0
