#!/usr/bin/env bash
# A failure leaves a marker, so that it becomes a row of the report and not the end of the run.
# Petastorm needs the filesystems that pyarrow 15 removed. Plain parquet needs none of its Spark.
{
    python -s -m pip install pyarrow==14.0.2 pandas==2.2.3 s3fs==2026.9.0 dill diskcache future psutil pyzmq six \
        torch==2.10.0 numpy==1.26.4 pillow-avif-plugin==1.6.0 &&
        python -s -m pip install --no-deps petastorm==0.13.1
} >"$CONDA_PREFIX/install.log" 2>&1 || touch "$CONDA_PREFIX/install.failed"
