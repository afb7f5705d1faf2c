env: harness
