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
  - libopencv=4.13.0
  - py-opencv=4.13.0
  - numba=0.68.0
  - pkg-config
  - cxx-compiler
  - tqdm
  - psutil
