env: mosaic
package: mosaicml-streaming
description: Mosaic Streaming's MDS shards
