env: pytorch
format: files
package: torch
workers: DataLoader processes
shuffle: A full permutation
recipes:
  stock: DataLoader over files, Pillow and torchvision; s3torchconnector's map dataset on S3
