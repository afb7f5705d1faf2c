env: huggingface
format: arrow
package: datasets
requires: [s3fs; extra == 's3']
workers: DataLoader processes; on S3 each has its own shards
shuffle: A full permutation on a disk; on S3 up to ten shards at a time, then a buffer of 1,000 samples per worker
shuffle_buffers: [{when: {protocol: s3}, samples: 1000}]
sharding: DistributedSampler on a disk, which pads; split_dataset_by_node on S3, so ranks can differ in length
filtering: filter() on the target column; on S3 every shard is still read
recipes:
  stock: A mapped Dataset, or from S3 an IterableDataset through s3fs; the library's decoding through Pillow, then torchvision
  tuned: Its decoding turned off, and the tuned decoder in lasting workers
knobs:
  tuned: {prefetch: [2, 4]}
