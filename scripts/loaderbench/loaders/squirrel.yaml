env: squirrel
format: messagepack
package: squirrel-core
workers: DataLoader processes, each with its own shards
shuffle: Shard order, then a buffer of 1,000 samples per worker
sharding: Whole shards by SplitByRank, so ranks can differ in length
filtering: filter() before decoding; every shard is still read
recipes:
  stock: MessagepackDriver under DataLoader, Pillow and torchvision; s3fs on S3
