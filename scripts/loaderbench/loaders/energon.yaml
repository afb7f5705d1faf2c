env: energon
format: energon
package: megatron-energon
last_release: 2026-08-03
requires: [megatron-energon>=7.4, boto3; extra == 's3', awscrt; extra == 's3']
workers: DataLoader processes, each with a fixed share of the samples; they are forked anew for each epoch
shuffle: Runs of 100 samples in a random order, 16 at a time, then a buffer of 1,000 samples per worker; tuned has runs of 4 and no buffer
sharding: Its own, by samples, so ranks can differ by a few
filtering: SkipSample before decoding; every sample is still read
keeps: [epoch_order, any_group]
resuming: save_state_rank and restore_state_rank. Other ranks need its separate tool, which keeps ranks times workers the same
export_limits: "For a store other than AWS, AWS_ENDPOINT_URL must be set."
recipes:
  stock: get_train_dataset under get_savable_loader, Pillow and torchvision; ranged reads from S3
  tuned: The tuned decoder, short runs in place of the buffer, and a checkpoint in each worker every second
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4]}
  gpu: *knobs
