env: grain
format: array_record
package: grain
last_release: 2026-11-13
requires: [grain>=0.2.19]
workers: Spawned, persistent processes of mp_prefetch, which take batches in turns
shuffle: A full permutation
sharding: A slice of the permutation, so ranks can differ by one sample
filtering: By the index, so other records are not read
compiles: true  # spawned workers import torch anew, once
keeps: [epoch_order, any_group]
resuming: The iterator's get_state and set_state, for each rank. Its ElasticIterator, which allows other ranks, drops the last batch and is not used
recipes:
  stock: A MapDataset of batches under mp_prefetch, with two threads in each worker; Pillow and torchvision
  tuned: The tuned decoder, with no threads and more batches ahead
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4]}
  gpu: *knobs
unsupported:
  - when: {protocol: s3}
    reason: ArrayRecord reads from a disk or from Google Cloud Storage, and not from S3; it can copy first (access)
