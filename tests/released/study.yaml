plugins: [plugin]
datasets: {random: {samples: 24}}
storages:
  near: {emulate: {rtt_ms: 2, bandwidth_mb_s: 200}}
defaults: {datasets: [random], loaders: [pytorch], batch_size: 8, workers: 1, repetitions: 1, transform: eval}
experiments:
  local: {loaders: [pytorch, raises], recipes: [stock, tuned], repetitions: 2}
  remote: {storages: [near], access: [direct, copy], references: false}
  fed: {consumer: emulated-a100, ranks: 2, classes: ["1", "2"], references: false}
  writing: {study: ingestion, formats: [npy], modes: [raw], raw_samples: 2, repetitions: 2}
  search: {study: tuning, recipes: [tuned], budget_s: 1, finalists: 1}
