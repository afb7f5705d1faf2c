# Each loader's rate against the round trip to its storage.
storages:
  emulated-1ms: {emulate: {rtt_ms: 1, bandwidth_mb_s: 100}}
  emulated-10ms: {emulate: {rtt_ms: 10, bandwidth_mb_s: 100}}
  emulated-30ms: {emulate: {rtt_ms: 30, bandwidth_mb_s: 100}}
  emulated-100ms: {emulate: {rtt_ms: 100, bandwidth_mb_s: 100}}
datasets:
  random: {samples: 1024}
experiments:
  latency:
    datasets: [random]
    loaders: [pytorch, webdataset, deeplake3, deeplake4, squirrel]
    storages: [emulated-1ms, emulated-10ms, emulated-30ms, emulated-100ms]
