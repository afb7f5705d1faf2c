env: ffcv
package: ffcv
description: FFCV's single Beton file
