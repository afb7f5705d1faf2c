env: lance
package: pylance
requires: [pylance]
description: Lance's columnar format
