# Training frameworks, for the tests of `watch` and of exported loaders.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pytorch=2.10.0
  - torchvision=0.25.0
  - numpy=1.26.4
  - pillow=12.3.0
  - libjpeg-turbo=3.2.0
variables:
  HF_HUB_DISABLE_TELEMETRY: "1"
  HF_UPDATE_DOWNLOAD_COUNTS: "0"
