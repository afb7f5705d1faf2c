env: lance
package: pylance
description: Lance's columnar format
