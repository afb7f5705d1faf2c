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
