#!/usr/bin/env bash
# conda-forge's Pillow reads no AVIF, profiles of `aws login` need awscrt, and the other two read
# video, audio and a user's tokenizer. Should this fail, each says so where it is needed.
python -s -m pip install --no-deps \
    pillow-avif-plugin==1.6.0 awscrt==0.38.3 av==18.1.1 tokenizers==1.0.1 \
    >"$CONDA_PREFIX/install.log" 2>&1 || true
