#!/usr/bin/env bash
python -s -m pip install --no-index absent-on-purpose \
    >"$CONDA_PREFIX/install.log" 2>&1 || touch "$CONDA_PREFIX/install.failed"
