#!/usr/bin/env bash
{
    python -s -m pip install transformers==5.27.1 monai==1.6.2 nibabel==5.5.0 h5py==3.16.0 \
        opencv-python-headless==5.1.0.95 soundfile==0.14.0 soxr==1.2.0 librosa==0.11.0 \
        xxhash==4.1.0 torchcodec==0.10.0 torch==2.10.0 &&
        patchelf --add-rpath "$CONDA_PREFIX/lib" "$CONDA_PREFIX"/lib/python3.11/site-packages/torchcodec/*.so
} >"$CONDA_PREFIX/install.log" 2>&1 || touch "$CONDA_PREFIX/install.failed"
