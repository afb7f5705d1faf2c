env: petastorm
format: parquet
package: petastorm
last_release: 2026-01-02
requires: [pyarrow<15, s3fs; extra == 's3']
workers: Threads of its reader, and 0 runs as 1; in the tuned recipe, DataLoader processes with their own shards
shuffle: Row group order, then a buffer of 1,000 samples; tuned interleaves shards, and divides the buffer by its readers
shuffle_buffers: [{samples: 1000}]
sharding: Whole shards, so ranks can differ in length
filtering: On the rows before decoding; every shard is still read
keeps: [epoch_order, any_group, like_lengths]
export_limits: "The stock recipe's threads run in a process of their own, so that they leave your random numbers alone. They share its generator, so a seed repeats the order but not the crops."
recipes:
  stock: make_batch_reader with Pillow and torchvision in a TransformSpec, under its own DataLoader; s3fs on S3
  tuned: The tuned decoder in persistent workers, each reading several shards at once
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4], readers: [4, 1, 8]}
  gpu: *knobs
unsupported:
  - when: {batching: by_length, recipe: stock}
    reason: Only its tuned recipe batches by length
  - when: {medium: video, recipe: stock}
    reason: Its own DataLoader shuffles decoded samples, and a thousand clips take gigabytes
