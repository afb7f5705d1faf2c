env: pytorch
format: files
package: torch
workers: DataLoader processes
shuffle: A full permutation
sharding: DistributedSampler, which pads
filtering: By the index, so other files are not read
recipes:
  stock: DataLoader over files, Pillow and torchvision; s3torchconnector's map dataset on S3
