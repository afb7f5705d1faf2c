env: ffcv
format: beton
package: ffcv
last_release: 2023-03-05
workers: Compiled threads in one process, or processes in the tuned recipe; 0 runs as 1
shuffle: A full permutation
sharding: distributed=True, which pads
filtering: A list of indices from the file's metadata, so other images are not read
reuses_buffers: Its batches are a ring of buffers, each valid until the next batch is asked for
compiles: true
warm_up_batches: 5  # each epoch allocates so many buffers, and pays to touch them first
keeps: [epoch_order, even_ranks]
export_limits: "It refuses a function as `transform`, the transform `detect`, and any crop or flip of images with boxes."
recipes:
  stock: FFCV's own decoders and transforms on the original JPEG bytes, with os_cache
  tuned: The tuned decoder as an operation of FFCV's pipeline, in persistent processes that fill one batch together
knobs:
  tuned: {prefetch: [3, 1]}
unsupported:
  - when: {protocol: s3}
    reason: FFCV maps one local file into memory and has no S3 reader; it can copy first (access)
