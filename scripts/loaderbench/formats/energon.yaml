env: energon
package: megatron-energon
requires: [megatron-energon]
description: Tar shards with Megatron-Energon's indexes
by_shards: true
