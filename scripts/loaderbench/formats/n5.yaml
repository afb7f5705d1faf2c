env: tensorstore
package: tensorstore
requires: [tensorstore]
description: N5 through TensorStore, uncompressed
