"""Tokenises a conversation by transformers' `apply_chat_template`, and finds its answers."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from loaderbench.errors import UserError
from loaderbench.sources.corpus.conversations import Conversation, answer_text
from loaderbench.sources.corpus.tokenising import Tokeniser

# For a study without a tokenizer, in which only the lengths matter.
_PLAIN = "{% for each in messages %}{{ each.role }}: {{ each.content }}\n{% endfor %}"
_GENERATION_TAG = re.compile(r"\{%[-+]?\s*generation\s*[-+]?%\}")

Span = tuple[int, int]  # of characters


class Chat:
    def __init__(self, tokenizer: str | None) -> None:
        """Takes the path of a tokenizer.json, beside which its template lies, or None for bytes."""
        self._library, self._has_bytes = _loaded(tokenizer), not tokenizer
        self.template = self._library.chat_template  # or several, by their names
        self.special_tokens = self._library.special_tokens_map

    def marks_answers(self, conversation: Conversation) -> bool:
        template = self._library.get_chat_template(tools=conversation.tools)
        return bool(_GENERATION_TAG.search(template))

    def text(self, conversation: Conversation, turns: int | None = None, **options: Any) -> str:
        return self._applied(conversation, turns, tokenize=False, **options)

    def marked(self, conversation: Conversation) -> tuple[Any, Any]:
        """The ids, and which of them the template's `generation` tags mark."""
        made = self._applied(conversation, None, return_assistant_tokens_mask=True)
        return np.array(made["input_ids"], np.int64), np.array(made["assistant_masks"], bool)

    def tokens(self, text: str, spans: list[Span]) -> tuple[Any, Any]:
        """The ids, and which of them reach into a span."""
        if self._has_bytes:
            ids: Any = list(text.encode())
            starts = np.repeat(np.arange(len(text)), [len(each.encode()) for each in text])
            ends = starts + 1
        else:
            made = self._library(text, add_special_tokens=False, return_offsets_mapping=True)
            ids, (starts, ends) = made["input_ids"], np.reshape(made["offset_mapping"], (-1, 2)).T
        is_inside = np.zeros(len(ids), bool)
        for start, end in spans:
            is_inside |= (starts < end) & ((ends > start) | (starts >= start))
        return np.array(ids, np.int64), is_inside

    def answers(self, conversation: Conversation, text: str) -> Iterator[Span]:
        """What a model writes itself: from the end of each prompt to the end of its answer.

        The bounds hold only if the text goes on from that prompt, with that answer and its ending.
        """
        for turn, message in enumerate(conversation.messages):
            if message["role"] != "assistant":
                continue
            prompt = self.text(conversation, turn, add_generation_prompt=True) if turn else None
            through, answer = self.text(conversation, turn + 1), answer_text(message)
            if prompt is None or not text.startswith(prompt):
                raise _unproved(turn, "does not follow the prompt that the template gives for it")
            if not text.startswith(through):  # as where only the last answer keeps its reasoning
                ending = through[through.rfind(answer) :] if answer else through
                through = text[: max(0, text.find(ending, len(prompt))) + len(ending)]
                if not through.endswith(ending):
                    raise _unproved(turn, "is written otherwise once more messages follow")
            if len(through) <= len(prompt):
                raise _unproved(turn, "is empty in the template")
            yield len(prompt), len(through)

    def _applied(self, conversation: Conversation, turns: int | None, **options: Any) -> Any:
        messages, tools, variables = conversation
        try:
            return self._library.apply_chat_template(
                messages[:turns], tools=tools, **variables | options
            )
        except Exception as error:  # a template is a program, and may raise anything
            raise ValueError(f"the chat template refuses it: {error}") from error


def _unproved(turn: int, why: str) -> ValueError:
    return ValueError(
        f"the assistant's tokens cannot be told apart, since message {turn + 1} {why}. Put "
        "{% generation %} tags into the template, or set `train_on: all`"
    )


def _loaded(path: str | None) -> Any:
    for switch in ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
        os.environ[switch] = "1"
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # it remarks that torch is absent
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    if not path:
        empty = Tokenizer(models.WordLevel())
        return PreTrainedTokenizerFast(tokenizer_object=empty, chat_template=_PLAIN)  # type: ignore[no-untyped-call]
    Tokeniser(path)  # which names what is wrong with that file
    try:
        return PreTrainedTokenizerFast.from_pretrained(Path(path).parent, tokenizer_file=path)
    except Exception as error:
        raise UserError(
            f"tokenizer: transformers cannot load what lies beside {path}: {error}"
        ) from error
