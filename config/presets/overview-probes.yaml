# Ofeidis et al., arXiv 2209.13705: whole epochs over the grid, to set short probes against. Claim (e).
datasets:
  random: {samples: 50000}
experiments:
  overview-probes:
    datasets: [random]
    loaders: [pytorch, torchdata, hub, ffcv, webdataset, squirrel, deeplake3, dali]
    transform: augment
    workers: [2, 1, 0]
    batch_size: [16, 64, 128]
    references: false
    budget_s: 0
