env: webdataset
package: webdataset
requires: [webdataset]
description: WebDataset's tar shards
by_shards: true
