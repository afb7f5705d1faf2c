env: lance
format: lance
package: pylance
last_release: 2026-11-30
workers: Spawned, lasting DataLoader processes; the library adds threads of its own in each
shuffle: A full permutation
sharding: DistributedSampler, which pads
filtering: A scan of the target column, with SQL for labels, so other images are not read
compiles: true  # spawned workers import torch anew, once
keeps: [epoch_order, even_ranks, any_group, like_lengths]
resuming: Its library has no state. The tuned recipe counts the samples, and its sampler starts after them
resumes_with_other: [workers, ranks]
recipes:
  stock: SafeLanceDataset under get_safe_loader, which takes a batch's rows at once; Pillow and torchvision
  tuned: The tuned decoder in persistent workers
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4]}
  gpu: *knobs
