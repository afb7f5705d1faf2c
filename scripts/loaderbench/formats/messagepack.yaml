env: squirrel
package: squirrel-core
requires: [squirrel-core]
description: Squirrel's gzipped MessagePack shards
by_shards: true
