env: squirrel
format: messagepack
package: squirrel-core
last_release: 2024-10-07
requires: [s3fs; extra == 's3']
workers: DataLoader processes, each with its own shards
shuffle: Shard order, then a buffer of 1,000 samples per worker; tuned interleaves shards, and divides the buffer by its readers
shuffle_buffers: [{samples: 1000}]
sharding: Whole shards, as by SplitByRank, so ranks can differ in length
filtering: filter() before decoding; every shard is still read
keeps: [epoch_order, any_group, like_lengths]
recipes:
  stock: MessagepackDriver under DataLoader, Pillow and torchvision; s3fs on S3
  tuned: The tuned decoder in persistent workers, each reading several shards at once
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4], readers: [4, 1, 8]}
  gpu: *knobs
unsupported:
  - when: {batching: by_length, recipe: stock}
    reason: Only its tuned recipe batches by length
