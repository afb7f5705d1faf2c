"""Refuses YAML whose aliases or nesting would take all memory once it is used."""

import yaml

from loaderbench.errors import UserError

MOST_VALUES, DEEPEST = 1_000_000, 50


def refuse_oversized_yaml(name: object, text: str | bytes) -> None:
    """Counts the values as they are once every alias is expanded. Other faults are the reader's."""
    total, sizes, opened = 0, dict[str | None, int](), list[tuple[str | None, int]]()
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, total))
                sizes[event.anchor] = MOST_VALUES  # an alias of it inside it would never end
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = total - before
            total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            if total > MOST_VALUES or len(opened) > DEEPEST:
                raise UserError(
                    f"{name} is past the limit for YAML of {MOST_VALUES:,} values, with its "
                    f"aliases expanded, or of {DEEPEST} levels."
                )
    except yaml.YAMLError:
        return
