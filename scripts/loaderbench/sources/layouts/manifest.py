"""The manifest: the one table that can say all that we read, and to which refusals point.

A manifest has a JSON line for each sample, with its `file` and perhaps its `split`. It has one kind
of target: a `label`, a `caption`, the path of a `mask`, or `boxes`, which is a list of `{"xmin":
16, "ymin": 30, "xmax": 80, "ymax": 90, "label": "ant"}` in pixels. For audio, `offset` and
`duration` give the seconds of a segment.
"""

WRITE_A_MANIFEST = (
    "write a manifest and name it with `labels`. That is a .jsonl file with a line such as "
    '{"file": "a/1.jpg", "label": "cat"} for each sample, and the manual gives its keys for '
    "splits, captions, boxes, masks and segments"
)
