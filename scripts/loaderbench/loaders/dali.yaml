env: dali
format: files
refuses_some_files: true
package: nvidia-dali-cuda120
last_release: 2026-10-26
requires: [nvidia-dali-cuda120>=2]
workers: Native threads in one process, beside its reader's thread; 0 runs as 1
shuffle: A full permutation
sharding: shard_id and num_shards, so ranks can differ by one sample
filtering: By the index, so other files are not read
in_place: [images]
keeps: [any_group]
export_limits: "It refuses a function as `transform`, the transform `detect`, and any crop or flip of images with boxes. For a store other than AWS, AWS_ENDPOINT_URL must be set."
resuming: enable_checkpointing, and the iterator's checkpoints(), for each rank
resumes_with_other: [workers]
recipes:
  stock: The operators of its ResNet-50 example, which decode only the crop; on a GPU if there is one
  tuned: Its own operators, with the fast DCT, the flip inside the resize, and channels left last; always on the CPU
  gpu: As tuned, with the mixed decoder and the transform on the GPU
knobs:
  tuned: {prefetch: [2, 4]}
  gpu: {prefetch: [2, 4], hw_decoder_load: [75, 50, 100]}  # in percent
unsupported:
  - when: {medium: [video, audio, text, examples, masks]}
    reason: Its adapter has operators only for images
