"""The manifest: the one table that can say all that we read, and to which refusals point."""

WRITE_A_MANIFEST = (
    "write a manifest and name it with `labels`. That is a .jsonl file with a line such as "
    '{"file": "a/1.jpg", "label": "cat"} for each sample, and docs/datasets.md gives its keys for '
    "splits, captions, boxes, masks and segments"
)
