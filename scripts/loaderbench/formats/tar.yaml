env: webdataset
package: webdataset
requires: [webdataset]
description: WebDataset's tar shards
