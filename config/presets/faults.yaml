# Which loaders survive an unreliable storage? A link for each kind of fault.
stall_s: 120
storages:
  emulated-503: {emulate: {rtt_ms: 1, bandwidth_mb_s: 200, error_rate: 0.1, errors: ["503"]}}
  emulated-reset: {emulate: {rtt_ms: 1, bandwidth_mb_s: 200, error_rate: 0.1, errors: [reset]}}
  emulated-cut: {emulate: {rtt_ms: 1, bandwidth_mb_s: 200, error_rate: 0.1, errors: [cut]}}
datasets:
  random: {samples: 1024}
experiments:
  faults:
    datasets: [random]
    loaders: [pytorch, webdataset, deeplake3, deeplake4, squirrel]
    storages: [emulated-503, emulated-reset, emulated-cut]
    budget_s: 0
