env: torchdata
format: files
package: torchdata
last_release: 2025-02-20
requires: [torchdata>=0.11, s3torchconnector; extra == 's3']
workers: ParallelMapper's processes
shuffle: A full permutation
sharding: DistributedSampler, which pads
filtering: By the index, so other files are not read
in_place: [images]
keeps: [epoch_order, even_ranks, any_group, like_lengths]
resuming: The nodes' state_dict and load_state_dict, for each rank
resumes_with_other: [workers]
recipes:
  stock: The nodes that its guide puts in DataLoader's place, Pillow and torchvision; s3torchconnector on S3
  tuned: The tuned decoder in ParallelMapper's processes; on S3 a batch's objects are fetched at once
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4]}
  gpu: *knobs
