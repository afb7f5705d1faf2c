"""The keys of a dataset that say how its source is read, which commands take as options."""

import shlex

READING_KEYS = (
    "split",
    "layout",
    "labels",
    "label_column",
    "image_column",
    "text_column",
    "tokenizer",
    "end_token",
    "train_on",
    "value_range",
    "medium",
    "box_format",
    "encoding",
)
SOURCE_OPTIONS = (*READING_KEYS, "max_skipped")


def option_for(key: str, value: str | None = None) -> str:
    option = f"--{key.replace('_', '-')}"
    if value is None:
        return option
    separator = "=" if value.startswith("-") else " "  # argparse would take it for an option
    return f"{option}{separator}{shlex.quote(value)}"
