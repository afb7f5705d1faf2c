# Copy first, fetch files on demand, or stream a format? Section 6.4 of the Deep Lake paper.
datasets:
  imagenet-like: {samples: 1024}
experiments:
  three-ways:
    datasets: [imagenet-like]
    storages: [emulated-region]
    access: [direct, copy]
