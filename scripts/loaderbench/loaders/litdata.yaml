env: litdata
format: litdata
package: litdata
last_release: 2026-12-09
workers: DataLoader processes, each with its own chunks and a thread that downloads them
shuffle: Chunk order, then blocks of 256 samples within a chunk, then within a block
caches_to_disk: true
sharding: Its own, in whole batches; the last rank also takes what is left over
filtering: Rows are skipped before decoding; every chunk is still read
keeps: [epoch_order]
export_limits: With 0 workers the tuned recipe leaves your environment alone, and so reads S3 with LitData's slower defaults.
resuming: StreamingDataLoader's state_dict and load_state_dict
resumes_with_other: [workers, ranks]
recipes:
  stock: StreamingDataset under StreamingDataLoader, Pillow and torchvision; chunks from S3 are kept on the disk
  tuned: The tuned decoder in persistent workers, which fetch only a few chunks at once, so that the first comes soon
  gpu: Reads as tuned does; nvJPEG decodes, and the GPU transforms a batch at once
knobs:
  tuned: &knobs {prefetch: [2, 4], readers: [4, 2, 16]}
  gpu: *knobs
