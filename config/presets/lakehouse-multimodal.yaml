# Hambardzumyan et al., arXiv 2209.10785, section 6.5: images and captions, streamed for CLIP.
datasets:
  laion-like: {samples: 20000000}  # the most that a dataset may have
consumers:
  emulated-clip-1b: {step_s: 16, batch_size: 5100}  # one of 16 GPUs that took 5,100 images/s
experiments:
  lakehouse-clip: &stream
    datasets: [laion-like]
    loaders: [deeplake3]
    storages: [emulated-internet]
    consumer: emulated-clip-1b
    epochs: 1
    references: false
    budget_s: 0
  lakehouse-no-model: {<<: *stream, storages: [emulated-region], consumer: none}
  lakehouse-laion-ingestion:
    {study: ingestion, datasets: [laion-like], formats: [deeplake3], modes: [encoded]}
