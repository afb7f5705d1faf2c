# Ofeidis et al., arXiv 2209.13705: one GPU, with and without the model. Claim (a).
datasets:
  random: {samples: 50000}
  cifar10: {samples: 50000}
  coco-val: {samples: 5000}
experiments:
  overview-load: &protocol
    datasets: [random, cifar10]
    loaders: [pytorch, torchdata, hub, ffcv, webdataset, squirrel, deeplake3, dali]
    keep_bytes: [false]  # the claims need FFCV and Hub on the same bytes as the others
    transform: augment
    workers: [2, 1, 0]
    batch_size: [16, 64, 128]
    max_batches: 10
    references: false
    budget_s: 0
  overview-single: {<<: *protocol, consumer: resnet18}
  overview-load-coco: &coco {<<: *protocol, datasets: [coco-val], batch_size: [1, 2, 4]}
  overview-single-coco: {<<: *coco, consumer: fasterrcnn}
