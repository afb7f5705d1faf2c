#!/usr/bin/env bash
python -s -m pip install webdataset==0.2.111 boto3 torch==2.10.0 numpy==1.26.4 \
    >"$CONDA_PREFIX/install.log" 2>&1 || touch "$CONDA_PREFIX/install.failed"
