#!/usr/bin/env bash
# A failure leaves a marker, so that it becomes a row of the report and not the end of the run.
# No wheel cache: a wheel built earlier links to the OpenCV of another env.
python -s -m pip install --no-cache-dir ffcv==1.0.2 torch==2.10.0 numpy==1.26.4 \
    >"$CONDA_PREFIX/install.log" 2>&1 || touch "$CONDA_PREFIX/install.failed"
