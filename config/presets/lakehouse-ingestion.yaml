# Hambardzumyan et al., arXiv 2209.10785, section 6.1: writing raw images.
datasets:
  ffhq-like: {samples: 10000}
experiments:
  lakehouse-ingestion:
    study: ingestion
    datasets: [ffhq-like]
    formats: [deeplake3, deeplake4, tar, beton, zarr, n5, npy, parquet]
    modes: [raw]
