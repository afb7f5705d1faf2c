"""Remembers the libraries' pure calls, in a store that a machine's processes share.

The cache knows a call by its function, its libraries' versions and its arguments: a file by its
path, inode, size and times, and an array by its content. A call is kept at once if its input is a
file or came straight from a kept call, and otherwise when it comes again. When the cache is full,
an entry gives way to one that spares twice the time for each byte, or if it is no longer asked for.
An entry may have 2 GB, and one in 499 hits is computed again and compared.

It leaves alone what your program has replaced or subclassed, OpenCV's functions under `from cv2
import`, a lazy MONAI `Compose`, and video decoders that were opened outside of a sample. A batch is
remembered image by image only for processors that treat each alone, such as CLIP's, and otherwise
as a whole. A library's warnings are not repeated on a hit.
"""
