env: huggingface
package: datasets
description: Hugging Face's Arrow shards
