# Ofeidis et al., arXiv 2209.13705: reading only some classes.
datasets:
  random: {samples: 50000}
  cifar10: {samples: 50000}
  coco-val: {samples: 5000}
experiments:
  overview-filter: &protocol
    datasets: [random]
    classes: ["0", "13"]
    loaders: [pytorch, torchdata, hub, ffcv, webdataset, squirrel, deeplake3, dali]
    keep_bytes: [false]  # the claims need FFCV and Hub on the same bytes as the others
    transform: augment
    workers: [2, 1, 0]
    batch_size: [16, 64, 128]
    max_batches: 10
    references: false
    budget_s: 0
  overview-filter-cifar: {<<: *protocol, datasets: [cifar10], classes: [dog, truck]}
  overview-filter-coco:
    {<<: *protocol, datasets: [coco-val], batch_size: [1, 2, 4], classes: [pizza, couch, cat]}
