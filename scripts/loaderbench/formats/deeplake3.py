"""Deep Lake 3's Tensor Storage Format."""

import deeplake

from loaderbench.formats.tensor_storage import TensorStorage

_storage = TensorStorage(deeplake)
write, read = _storage.write, _storage.read
