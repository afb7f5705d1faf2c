env: huggingface
package: datasets
requires: [datasets]
description: Hugging Face's Arrow shards
by_shards: true
