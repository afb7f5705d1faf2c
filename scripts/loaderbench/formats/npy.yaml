env: harness
package: numpy
description: A NumPy file per sample, as the floor
file_per_sample: true
