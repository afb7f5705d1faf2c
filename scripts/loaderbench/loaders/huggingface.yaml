env: huggingface
format: arrow
package: datasets
last_release: 2026-11-09
requires: [s3fs; extra == 's3', torchdata; extra == 'resume']
workers: DataLoader processes; on S3 each has its own shards
shuffle: A full permutation on a disk; on S3 up to ten shards at a time, then a buffer of 1,000 samples per worker
shuffle_buffers:
  - {when: {protocol: s3}, samples: 1000}
  - {when: {in_place: shards}, samples: 1000}
  - {when: {in_place: parquet}, samples: 1000}
sharding: DistributedSampler on a disk, which pads; split_dataset_by_node on S3, so ranks can differ in length
filtering: filter() on the target column; on S3 every shard is still read
in_place: [images, shards, parquet]
keeps: [epoch_order, any_group, like_lengths]
resuming: TorchData's StatefulDataLoader, as its guide says, which on S3 asks each worker's IterableDataset
export_limits: "From a bucket or from your own shards, it resumes by reading the epoch again up to its place."
recipes:
  stock: A mapped Dataset, or from S3 an IterableDataset through s3fs; the library's decoding of images through Pillow, then torchvision
  tuned: Its decoding turned off, and the tuned decoder in persistent workers
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4]}
  gpu: *knobs
unsupported:
  - when: {batching: by_length, protocol: s3}
    reason: Its stream does not batch by length
  - when: {batching: by_length, in_place: shards}
    reason: Its stream does not batch by length
  - when: {batching: by_length, in_place: parquet}
    reason: Its stream does not batch by length
  - when: {protocol: s3, in_place: images}
    reason: Its adapter reads single files in place only from a disk
  - when: {medium: [video, audio], in_place: shards}
    reason: Its reader of shards takes these files only through a decoder of its own
