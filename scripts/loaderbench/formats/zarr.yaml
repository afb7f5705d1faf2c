env: tensorstore
package: tensorstore
description: Zarr v3 through TensorStore, uncompressed
