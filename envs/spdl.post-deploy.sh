#!/usr/bin/env bash
# A failure leaves a marker, so that it becomes a row of the report and not the end of the run.
python -s -m pip install spdl==0.8.0 s3torchconnector==1.5.0 boto3==1.43.107 torch==2.10.0 numpy==1.26.4 \
    pillow-avif-plugin==1.6.0 \
    >"$CONDA_PREFIX/install.log" 2>&1 || touch "$CONDA_PREFIX/install.failed"
