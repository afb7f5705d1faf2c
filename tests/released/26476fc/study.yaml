datasets:
  photos: {source: photos}
  corpus: {source: corpus}
transforms:
  short: {like: tokens, length: 32}
defaults: {datasets: [photos], loaders: [pytorch], batch_size: 2, workers: 1, repetitions: 1, transform: eval}
experiments:
  local: {recipes: [stock, tuned], short_side: [original, 24]}
  restart: {study: resume, recipes: [tuned]}
  writing: {study: ingestion, formats: [files]}
  text: {datasets: [corpus], recipes: [tuned], transform: short, references: false}
