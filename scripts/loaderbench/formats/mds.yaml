env: mosaic
package: mosaicml-streaming
requires: [mosaicml-streaming]
description: Mosaic Streaming's MDS shards
by_shards: true
