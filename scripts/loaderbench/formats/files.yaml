env: harness
package: python
description: A file per image, with an index
