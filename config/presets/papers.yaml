# Every experiment of both papers. Shrink it with `scale`.
preset:
  - overview-single
  - overview-multi
  - overview-filter
  - overview-remote
  - overview-probes
  - lakehouse-ingestion
  - lakehouse-local
  - lakehouse-streaming
  - lakehouse-cloud
  - lakehouse-multimodal
