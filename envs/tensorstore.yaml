channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - numpy=1.26.4
