# Every loader, stock and tuned, on the disk and on MinIO.
datasets:
  imagenet-like: {samples: 2048}
experiments:
  landscape:
    datasets: [imagenet-like]
    loaders: all
    recipes: [stock, pytorch/faster, tuned]
    storages: [local, minio]
