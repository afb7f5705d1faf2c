env: pytorch
format: files
recipes:
  stock: Replays batches from memory at a set rate
