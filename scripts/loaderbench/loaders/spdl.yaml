env: spdl
format: files
package: spdl
last_release: 2026-10-22
requires: [spdl>=0.8, s3torchconnector; extra == 's3']
workers: Threads, or processes in the tuned recipe; 0 runs as 1
shuffle: A full permutation
sharding: DistributedSampler, which pads
filtering: By the index, so other files are not read
in_place: [images]
keeps: [epoch_order, even_ranks, any_group, like_lengths]
resuming: Its library has no state. The tuned recipe counts the samples, and its source starts after them
resumes_with_other: [workers, ranks]
export_limits: "The stock recipe needs FFmpeg's shared libraries, or else Pillow decodes. Pillow and any other work in Python then run in processes."
recipes:
  stock: A pipeline of threads, in which spdl.io decodes, crops and scales through FFmpeg; on S3, 32 more threads fetch
  tuned: The tuned decoder in a pool of persistent processes; on S3 a batch's objects are fetched at once
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4]}
  gpu: *knobs
