# Ofeidis et al., arXiv 2209.13705: training from a stream. Claims (a) to (d).
datasets:
  random: {samples: 50000}
experiments:
  overview-remote:
    datasets: [random]
    loaders: [pytorch, hub, webdataset, deeplake3]
    storages: [local, emulated-internet, minio]
    transform: augment
    consumer: emulated-a100
    references: false
    budget_s: 0
