#!/usr/bin/env bash
# A failure leaves a marker, so that it becomes a row of the report and not the end of the run.
# Later versions of pyarrow need NumPy 2.
python -s -m pip install datasets==5.2.0 pyarrow==25.0.0 s3fs==2026.9.0 torchdata==0.11.0 torch==2.10.0 numpy==1.26.4 \
    pillow-avif-plugin==1.6.0 \
    >"$CONDA_PREFIX/install.log" 2>&1 || touch "$CONDA_PREFIX/install.failed"
