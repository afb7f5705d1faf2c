env: deeplake4
format: deeplake4
package: deeplake
last_release: 2026-08-25
workers: DataLoader processes; the library adds threads of its own in each
shuffle: A full permutation
sharding: DistributedSampler, which pads
filtering: A TQL query on labels; for boxes, on the ids that match
keeps: [epoch_order, even_ranks, any_group]
resuming: Its library has no state. The tuned recipe counts the samples, and its sampler starts after them
resumes_with_other: [workers, ranks]
telemetry: Deep Lake 4 reports to its makers' servers, and has no switch for that
recipes:
  stock: .pytorch() under DataLoader, the library's decoder, then torchvision
  tuned: A batch's stored bytes, asked for at once; the tuned decoder in persistent workers
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4]}
  gpu: *knobs
