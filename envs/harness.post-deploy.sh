#!/usr/bin/env bash
# conda-forge's Pillow reads no AVIF, profiles of `aws login` need awscrt, and the others read video,
# audio, and a user's tokenizer and chat template. Should this fail, each says so where it is needed.
python -s -m pip install numpy==1.26.4 pillow==12.3.0 \
    pillow-avif-plugin==1.6.0 awscrt==0.38.3 av==18.1.1 transformers==5.27.1 tokenizers==0.23.3 \
    >"$CONDA_PREFIX/install.log" 2>&1 || true
