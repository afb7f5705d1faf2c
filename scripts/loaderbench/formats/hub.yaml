env: hub
package: hub
description: Hub's Tensor Storage Format, the forerunner of Deep Lake 3's
