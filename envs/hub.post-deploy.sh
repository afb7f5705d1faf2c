#!/usr/bin/env bash
# A failure leaves a marker, so that it becomes a row of the report and not the end of the run.
python -s -m pip install hub==2.8.5 torch==2.10.0 numpy==1.26.4 \
    >"$CONDA_PREFIX/install.log" 2>&1 || touch "$CONDA_PREFIX/install.failed"

# Copied into each private HOME. Without these, the import reports usage and looks for updates.
settings="$CONDA_PREFIX/etc/loaderbench/home/.activeloop"
mkdir -p "$settings"
echo '{"consent": false, "client_id": "none"}' >"$settings/reporting_config.json"
echo '["2.8.5", 1e12]' >"$settings/pypi_version.json"
