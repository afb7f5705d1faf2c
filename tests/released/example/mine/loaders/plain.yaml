env: pytorch              # ours, or one in mine/envs/
format: files             # ours, or one in mine/formats/
package: torch            # whose version the report shows
workers: Not used
shuffle: A full permutation
recipes:
  stock: A plain loop
unsupported:              # `when` takes protocol, transform, recipe and workers
  - when: {protocol: s3}
    reason: It reads local files only
