#!/usr/bin/env bash
python -s -m pip install lightning==2.6.6 accelerate==1.16.0 transformers==5.27.1 timm==1.0.32 \
    datasets==5.2.0 pyarrow==25.0.0 torchdata==0.11.0 torch==2.10.0 numpy==1.26.4 \
    >"$CONDA_PREFIX/install.log" 2>&1 || touch "$CONDA_PREFIX/install.failed"
