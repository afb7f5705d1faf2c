# The libraries whose calls `faster` remembers.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pytorch=2.10.0
  - torchvision=0.25.0
  - torchaudio=2.10.0
  - pillow=12.3.0
  - ffmpeg=8.1.2
  - patchelf
variables:
  HF_HUB_DISABLE_TELEMETRY: "1"
