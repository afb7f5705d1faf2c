# The defaults. A user's config is merged over them; config/README.md explains every key.
run: [loading]

seed: 0
timeout_s: 86400
stall_s: 300
plugins: []

datasets:
  random: {generator: random, samples: 1024}
  data: {samples: 5000}  # `--config data=PATH` gives it its source

defaults:
  loaders: [pytorch, ffcv, webdataset, deeplake3, deeplake4, squirrel]
  recipes: [stock]
  storages: [local]
  transform: train
  consumer: none
  batch_size: [64]
  workers: [2]
  ranks: [1]
  epochs: 2
  repetitions: 3

experiments:
  loading:
    datasets: [random]
    storages: [local, minio]
