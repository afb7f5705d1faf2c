"""Writes a conversation out by the chat template that lies beside the user's tokenizer."""

import json
import re
import uuid
from datetime import datetime
from itertools import accumulate
from pathlib import Path
from typing import Any

from jinja2.sandbox import ImmutableSandboxedEnvironment

from loaderbench.errors import UserError
from loaderbench.workloads.source_files import TEMPLATE_FILES

# For a study without a tokenizer, in which only the lengths matter.
_PLAIN = "{% for each in messages %}{{ each.role }}: {{ each.content }}\n{% endfor %}"
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(?=\s*[-+]?%\})")
_MARK = uuid.uuid4().hex

Span = tuple[int, int]  # of characters


def _refuse(reason: str) -> None:
    raise ValueError(reason)


class ChatTemplate:
    """It renders as Hugging Face's apply_chat_template does."""

    def __init__(self, tokenizer: str | None) -> None:
        self.text, self.tokens = _beside(Path(tokenizer)) if tokenizer else (_PLAIN, {})
        self.marks_answers = bool(_GENERATION_TAG.search(self.text))
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["marked"] = lambda text: f"{_MARK}{text}{_MARK}"
        jinja.filters["tojson"] = lambda value, **how: json.dumps(
            value, **{"ensure_ascii": False} | how
        )
        jinja.globals |= {"raise_exception": _refuse, "strftime_now": datetime.now().strftime}
        tagged = _GENERATION_TAG.sub(
            lambda m: m[1] + ("endfilter" if m[2] else "filter marked"), self.text
        )
        try:
            self._template = jinja.from_string(tagged)
        except Exception as error:
            raise UserError(f"tokenizer: its chat template is not valid: {error}") from error

    def render(
        self, messages: Any, tools: Any = None, opens_answer: bool = False
    ) -> tuple[str, list[Span]]:
        """The text, and the spans that the template marks as the assistant's. Raises ValueError."""
        if not all(isinstance(each, dict) and "role" in each for each in messages):
            raise ValueError("each message must have a `role` and a `content`")
        # Parquet gives every message the keys of all the others.
        messages = [
            {k: v for k, v in m.items() if v is not None or k == "content"} for m in messages
        ]
        tools = json.loads(tools) if isinstance(tools, str) else tools
        try:
            parts = self._template.render(
                self.tokens, messages=messages, tools=tools, add_generation_prompt=opens_answer
            ).split(_MARK)
        except Exception as error:  # a template is a program, and may raise anything
            raise ValueError(f"the chat template refuses it: {error}") from error
        ends = list(accumulate(map(len, parts)))
        return "".join(parts), list(zip(ends[:-1:2], ends[1::2], strict=True))


def _beside(tokenizer: Path) -> tuple[str, dict[str, str]]:
    """The template, and the special tokens by their roles."""
    own_file, *others = map(tokenizer.with_name, TEMPLATE_FILES)
    config: dict[str, Any] = {}
    for path in filter(Path.exists, reversed(others)):
        try:
            config |= json.loads(path.read_bytes())
        except (ValueError, TypeError) as error:
            raise UserError(f"tokenizer: {path} is not valid JSON.") from error
    text = own_file.read_text("utf-8") if own_file.exists() else config.get("chat_template")
    if isinstance(text, list):
        text = {each["name"]: each["template"] for each in text}.get("default")
    tokens = {
        k: v["content"] if isinstance(v, dict) else v
        for k, v in config.items()
        if k.endswith("_token")
    }
    return text or "", {role: token for role, token in tokens.items() if isinstance(token, str)}
