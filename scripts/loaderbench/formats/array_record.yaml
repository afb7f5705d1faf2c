env: grain
package: array-record
requires: [array-record]
description: ArrayRecord shards, with an index of the targets
by_shards: true
