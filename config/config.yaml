# The defaults. A user's config is merged over them; config/README.md explains every key.
run: [ingestion, loading, training, random-jpegs]

seed: 0
scale: 1
timeout_s: 86400
stall_s: 300
plugins: []

datasets:
  random: {generator: random, samples: 512}
  imagenet-like: {generator: imagenet-like, samples: 768}  # more with more cores
  imagenet-like-large: {generator: imagenet-like, samples: 4096}
  ffhq-like: {generator: ffhq-like, samples: 128}
  laion-like: {generator: laion-like, samples: 1024}
  video-like: {generator: video-like, samples: 96}
  speech-like: {generator: speech-like, samples: 768}
  text-like: {generator: text-like, samples: 16384}
  examples-like: {generator: examples-like, samples: 8192}
  masks-like: {generator: masks-like, samples: 256}
  data: {samples: 5000}  # `--config data=PATH` gives it its source

  # Downloaded only when an experiment names them.
  imagenette:
    download:
      - url: https://s3.amazonaws.com/fast-ai-imageclas/imagenette2.tgz
        checksum: md5:fe2fc210e6bb7c5664d602c3cd71e612
        bytes: 1560000000
  imagenette-320:
    download:
      - url: https://s3.amazonaws.com/fast-ai-imageclas/imagenette2-320.tgz
        checksum: md5:3df6f0d01a2c9592104656642f5e78a3
        bytes: 342000000
  imagenette-160:
    download:
      - url: https://s3.amazonaws.com/fast-ai-imageclas/imagenette2-160.tgz
        checksum: md5:e793b78cc4c9e9a4ccc0c1155377a412
        bytes: 99000000
  cifar10:
    download:
      - url: https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz
        checksum: sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd
        bytes: 170052171
  coco-val:
    layout: coco-boxes
    download: &coco-val
      - url: http://images.cocodataset.org/zips/val2017.zip
        checksum: sha256:4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05
        bytes: 816000000
      - url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
        bytes: 253000000
  coco-val-captions: {layout: coco-captions, download: *coco-val}

currency: USD

prices: {per_1000_requests: 0.0004, per_gb: 0, per_gb_month: 0.023}
storages:
  local: {}
  minio: {}
  # Assumptions, so measure your own bucket. This one is a 10 Gbit/s machine in the bucket's
  # region, with S3's usual wait for a first byte and a round figure for one S3 stream.
  emulated-region:
    emulate: {rtt_ms: 30, bandwidth_mb_s: 1250, connection_mb_s: 85}
  # About 500 Mbit/s across a continent: light in fibre needs 45 ms for 4,500 km and back.
  emulated-internet:
    emulate: {rtt_ms: 80, jitter_ms: 5, bandwidth_mb_s: 60}
    prices: {per_gb: 0.09}

# The step times are those of MLPerf Storage's ResNet-50. The prices are assumptions.
price_per_hour: 3
accelerator: emulated-a100
consumers:
  emulated-a100: {step_s: 0.435, batch_size: 400}
  emulated-h100: {step_s: 0.224, batch_size: 400, price_per_hour: 7}
  resnet18: {model: resnet18}
  resnet50: {model: resnet50}
  fasterrcnn: {model: fasterrcnn}
  clip: {model: clip}
transforms: {}
cluster: {}

defaults:
  study: loading
  formats: [files, beton, tar, deeplake3, deeplake4, messagepack, zarr, n5, npy]
  modes: [encoded, raw]
  loaders: [pytorch, ffcv, webdataset, deeplake3, deeplake4, squirrel]
  recipes: [stock]
  storages: [local]
  access: [direct]
  transform: train
  consumer: none
  batch_size: [64]
  workers: [2]
  ranks: [1]
  nodes: 1
  knobs: {}
  references: true
  epochs: 2
  repetitions: 3
  budget_s: 120

# workflow/plan/default_study.py fits these to the machine's cores, and to the user's `defaults`.
experiments:
  ingestion:
    study: ingestion
    datasets: [ffhq-like]
    modes: [raw]  # the writes for the trials show the other mode
    raw_samples: 16
    formats: [files, beton, tar, deeplake3, deeplake4, messagepack, zarr]
    repetitions: 1
  loading:
    datasets: [imagenet-like]
    storages: [local, minio]
    access: [direct, ffcv/copy]  # FFCV has no S3 reader
    recipes: [stock, pytorch/faster, tuned]
    repetitions: 1
    budget_s: 120
  training:
    datasets: [imagenet-like]
    consumer: emulated-a100
    storages: [local, minio]
    access: [direct, ffcv/copy]
    recipes: [stock, pytorch/faster, tuned]
    repetitions: 1
    budget_s: 0
  random-jpegs:
    datasets: [random]
    recipes: [stock, tuned]
    references: false
    repetitions: 1
    budget_s: 0
  first-look:
    datasets: [imagenet-like]
    loaders: [pytorch]
    recipes: [stock, faster, tuned]
    references: false
    repetitions: 1
    budget_s: 30
  tune:
    study: tuning
    datasets: [imagenet-like-large]
