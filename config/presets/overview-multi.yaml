# Ofeidis et al., arXiv 2209.13705: two GPUs. Claim (a).
datasets:
  random: {samples: 50000}
  cifar10: {samples: 50000}
  coco-val: {samples: 5000}
experiments:
  overview-multi: &protocol
    datasets: [random, cifar10]
    ranks: [2]
    consumer: resnet18
    loaders: [pytorch, torchdata, hub, ffcv, webdataset, squirrel, deeplake3, dali]
    keep_bytes: [false]  # the claims need FFCV and Hub on the same bytes as the others
    transform: augment
    workers: [2, 1, 0]
    batch_size: [16, 64, 128]
    max_batches: 10
    references: false
    budget_s: 0
  overview-multi-coco:
    {<<: *protocol, datasets: [coco-val], batch_size: [1, 2, 4], consumer: fasterrcnn}
