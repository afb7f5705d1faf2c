env: litdata
package: litdata
requires: [litdata]
description: LitData's chunks
by_shards: true
