env: harness
package: python
description: A file per image, with an index
file_per_sample: true
