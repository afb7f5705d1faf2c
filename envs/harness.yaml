# Prepares datasets, runs the object store and supervises trials. No library under test lives here.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numpy=1.26.4
  - pillow=12.3.0
  - libjpeg-turbo=3.2.0
  - psutil=7.2.2
  - boto3=1.43.107
  - pyarrow=25.0.0
  - scipy=1.17.1
  - nvidia-ml-py=13.595.45
  - optuna=4.8.0
  - pooch=1.9.0
  - tqdm=4.70.1
  - chardet=7.4.3
  - jinja2=3.1.6
  - pyyaml=6.0.3
  - pip
  - minio-server=2025.01.20.14.49.07
