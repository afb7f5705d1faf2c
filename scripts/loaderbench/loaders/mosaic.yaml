env: mosaic
format: mds
package: mosaicml-streaming
last_release: 2025-07-15
workers: DataLoader processes, each with threads that download ahead
shuffle: Its default, py1e, which spreads each shard over a block of 4 million samples; tuned from S3, over 512 MiB of them
caches_to_disk: true
sharding: Its own, which pads
filtering: Rows are skipped before decoding; every shard is still read
keeps: [epoch_order, even_ranks]
export_limits: "Ranks need the variables that torchrun sets. For a store other than AWS, S3_ENDPOINT_URL must be set."
resuming: StreamingDataLoader's state_dict and load_state_dict
resumes_with_other: [workers, ranks]
recipes:
  stock: StreamingDataset under StreamingDataLoader, Pillow and torchvision; shards from S3 are kept on the disk
  tuned: The tuned decoder in persistent workers, with more batches downloaded ahead
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4], predownload: [16, 64]}
  gpu: *knobs
