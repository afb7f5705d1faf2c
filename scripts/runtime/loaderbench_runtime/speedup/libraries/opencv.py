"""OpenCV's decoders and its resize, remembered."""

from loaderbench_runtime.speedup.cache.functions import decoder, encoder, step

PATCHES = [
    decoder("cv2", "imread", "filename"),
    decoder("cv2", "imdecode", "buf"),
    step("cv2", "resize", "src"),
    encoder("cv2", "imencode"),
]
