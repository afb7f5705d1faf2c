"""torchvision's decoders of images, remembered."""

from loaderbench_runtime.speedup.cache.functions import decoder, encoder

_MODULE = "torchvision.io.image"
PATCHES = [
    decoder(_MODULE, "read_image", "path"),
    *(decoder(_MODULE, f"decode_{each}", "input") for each in ("image", "jpeg", "png", "webp")),
    encoder(_MODULE, "encode_jpeg"),
]
