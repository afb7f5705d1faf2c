env: deeplake4
package: deeplake
description: Deep Lake 4's columnar format
