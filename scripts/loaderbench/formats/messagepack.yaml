env: squirrel
package: squirrel-core
description: Squirrel's gzipped MessagePack shards
