env: deeplake3
package: deeplake
description: Deep Lake 3's Tensor Storage Format
