env: ffcv
package: ffcv
requires: [ffcv]
description: FFCV's single Beton file
jpeg_only: true
page_bytes: 8388608
