env: webdataset
format: tar
package: webdataset
last_release: 2025-06-19
requires: [boto3]
workers: DataLoader processes, each with its own shards
shuffle: Shard order, then a buffer of 1,000 samples per worker; tuned interleaves shards, and divides the buffer by its readers
shuffle_buffers: [{samples: 1000}]
sharding: Whole shards, as by split_by_node, so ranks can differ in length
filtering: select() before decoding; every shard is still read
in_place: [shards]
keeps: [epoch_order, any_group, like_lengths]
recipes:
  stock: WebDataset under DataLoader, Pillow and torchvision; boto3 streams shards from S3
  tuned: The tuned decoder in persistent workers, each reading several shards at once
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4], readers: [4, 1, 8]}
  gpu: *knobs
unsupported:
  - when: {batching: by_length, recipe: stock}
    reason: Only its tuned recipe batches by length
