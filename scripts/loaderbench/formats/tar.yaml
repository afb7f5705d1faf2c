env: webdataset
package: webdataset
description: WebDataset's tar shards
