env: deeplake3
format: deeplake3
package: deeplake
last_release: 2025-09-05
workers: DataLoader processes; the main process shuffles and collates
shuffle: Chunk order, then a buffer of 2 GB of transformed samples (no buffer with 0 workers); tuned has 1,000 samples per worker
shuffle_buffers:
  - {when: {recipe: tuned}, samples: 1000}
  - {when: {recipe: gpu}, samples: 1000}
  - {when: {workers: 0}, samples: 1}
  - {samples: 14000}  # 2 GB of crops
sharding: Its own scheduler, which gives a rank the same run of rows in every epoch
filtering: A view of the rows, chosen from the target tensor
export_limits: "With several ranks, it refuses a dataset whose samples do not divide by their number, since the library would drop the rest."
recipes:
  stock: The open .pytorch() loader, Pillow and torchvision. Not the C++ loader, which needs an account
  tuned: Its TorchDataset of stored bytes, read ahead; the tuned decoder in persistent workers
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4]}
  gpu: *knobs
