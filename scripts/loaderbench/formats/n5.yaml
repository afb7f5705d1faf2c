env: tensorstore
package: tensorstore
description: N5 through TensorStore, uncompressed
