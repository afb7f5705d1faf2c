channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pytorch=2.10.0
  - torchvision=0.25.0
  - numpy=1.26.4
  - pillow=10.4.0  # Deep Lake 3 requires it; the JPEG decoder below is the common one
  - libjpeg-turbo=3.2.0
