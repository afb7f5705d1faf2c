env: pytorch
format: memmap
package: torch
last_release: 2026-12-28
workers: DataLoader processes
shuffle: A full permutation
sharding: DistributedSampler, which pads
filtering: By the index, so other samples are not read
keeps: [epoch_order, even_ranks, any_group, like_lengths]
resuming: Its library has no state. The tuned recipe counts the samples, and its sampler starts after them
resumes_with_other: [workers, ranks]
recipes:
  stock: DataLoader over one file that is mapped into memory, Pillow and torchvision
  tuned: The tuned decoder in persistent workers
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4]}
  gpu: *knobs
unsupported:
  - when: {protocol: s3}
    reason: A memory map needs a file on a disk; it can copy first (access)
