env: petastorm
package: pyarrow
requires: [pyarrow]
description: Plain parquet shards, as Petastorm reads them
by_shards: true
