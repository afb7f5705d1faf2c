env: webdataset
format: tar
package: webdataset
workers: DataLoader processes, each with its own shards
shuffle: Shard order, then a buffer of 1,000 samples per worker
sharding: Whole shards by split_by_node, so ranks can differ in length
filtering: select() before decoding; every shard is still read
recipes:
  stock: WebDataset under DataLoader, Pillow and torchvision; boto3 streams shards from S3
