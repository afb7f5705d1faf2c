"""Hub's Tensor Storage Format."""

import hub

from loaderbench.formats.tensor_storage import TensorStorage

_storage = TensorStorage(hub)
write, read = _storage.write, _storage.read
