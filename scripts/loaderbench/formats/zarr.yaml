env: tensorstore
package: tensorstore
requires: [tensorstore]
description: Zarr v3 through TensorStore, uncompressed
