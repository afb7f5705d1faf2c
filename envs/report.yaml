# Apart from the harness, so that a newer charting library reruns no trial.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - scipy=1.17.1
  - altair=6.3.0
  - vl-convert-python=1.9.0
  - jinja2=3.1.6
