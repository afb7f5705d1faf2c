env: webdataset
format: tar
package: webdataset
workers: DataLoader processes, each with its own shards
shuffle: Shard order, then a buffer of 1,000 samples per worker
recipes:
  stock: WebDataset under DataLoader, Pillow and torchvision; boto3 streams shards from S3
