env: litdata
package: litdata
description: LitData's chunks
