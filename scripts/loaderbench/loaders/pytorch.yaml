env: pytorch
format: files
package: torch
last_release: 2026-12-17
requires: [s3torchconnector; extra == 's3']
workers: DataLoader processes
shuffle: A full permutation
sharding: DistributedSampler, which pads
filtering: By the index, so other files are not read
in_place: [images]
keeps: [epoch_order, even_ranks, any_group, like_lengths]
resuming: Its library has no state. The tuned recipe counts the samples, and its sampler starts after them
resumes_with_other: [workers, ranks]
recipes:
  stock: DataLoader over files, Pillow and torchvision; s3torchconnector's map dataset on S3
  faster: The stock DataLoader, with the one line `loader = faster(loader)`
  tuned: The tuned decoder in persistent workers; on S3 a batch's objects are fetched at once
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4]}
  gpu: *knobs
