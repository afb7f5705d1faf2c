env: squirrel
format: messagepack
package: squirrel-core
workers: DataLoader processes, each with its own shards
shuffle: Shard order, then a buffer of 1,000 samples per worker
recipes:
  stock: MessagepackDriver under DataLoader, Pillow and torchvision; s3fs on S3
