"""Turns a row into an example: its ids, and for each the label that a model is to learn."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.records import digest
from loaderbench.model.understood import Doubt
from loaderbench.sources.corpus.chat import Chat
from loaderbench.sources.corpus.conversations import conversation_in, omission_in
from loaderbench.sources.corpus.documents import Piece
from loaderbench.sources.corpus.tokenising import Tokeniser
from loaderbench.workloads.source_files import TEMPLATE_FILES
from loaderbench_runtime.batches import IGNORED_LABEL
from loaderbench_runtime.decoding import BYTE_TOKENS, Tokenization

IDS, TEXT, CHAT = "ids", "text", "conversations"
ASSISTANT, ALL = "assistant", "all"  # the values of `train_on`
_ALL_LABELLED = (
    "have every token as a label, the user's too, since the chat template has no `generation` "
    "tags. `train_on: assistant` labels the assistant's tokens alone, and `train_on: all` "
    "confirms every token"
)


def kind_of(piece: Piece) -> str:
    first = next(iter(piece.content.values()))
    if isinstance(first, str):
        return TEXT
    return CHAT if isinstance(first, list) and first and isinstance(first[0], dict) else IDS


class Labeller:
    def __init__(self, spec: DatasetSpec) -> None:
        self._path = None if spec.tokenizer == BYTE_TOKENS else spec.tokenizer
        self._named_end, self._train_on = spec.end_token, spec.train_on
        self._doubted: dict[str, list[str]] = {}  # the rows that each doubt is about

    @cached_property
    def _chat(self) -> Chat:
        return Chat(self._path)

    @cached_property
    def _tokeniser(self) -> Tokeniser:
        has_config = self._path and any(
            map(Path.exists, map(Path(self._path).with_name, TEMPLATE_FILES))
        )
        usual = self._chat.special_tokens.get("eos_token") if has_config else None
        return Tokeniser(self._path, self._named_end or usual)

    def described(self, first: Piece) -> tuple[Tokenization, list[str]]:
        """How rows like this one become ids, with notes for the user."""
        kind, as_text = kind_of(first), first._replace(content="")
        if self._train_on and (kind != CHAT or "completion" in first.content):
            raise UserError(f"train_on is for whole conversations, and {first.where} has none.")
        if kind == IDS:
            has_labels = "labels" in first.content
            return Tokenization("", None), [] if has_labels else ["Every token is a label."]
        found, labelled = self._tokeniser.tokenization_of(as_text), "Every token is a label."
        if "completion" in first.content:
            labelled = "Only the tokens of the completion are labels."
        if kind == TEXT:
            return found, [*self._tokeniser.notes_on(as_text), labelled]
        if not self._chat.template:
            raise UserError(
                f"tokenizer: conversations need a chat template, and {self._path} has none beside "
                "it. Put your model's tokenizer_config.json or chat_template.jinja there."
            )
        if not self._path:
            return replace(found, end_token=None), ["Each byte of a conversation is a token."]
        self(first)
        if (
            "completion" not in first.content
            and self._train_on != ALL
            and not self._doubted.get(_ALL_LABELLED)
        ):
            labelled = "Only the assistant's tokens are labels."
        self._doubted.clear()
        template = self._chat.template
        default = template.get("default", template) if isinstance(template, dict) else template
        return Tokenization(digest([found.tokenizer, default, self._chat.special_tokens]), None), [
            labelled
        ]

    def doubts(self) -> list[Doubt]:
        """About the rows so far."""
        return [
            Doubt(f"{len(set(rows)):,} examples, such as {rows[0]}, {what}.")
            for what, rows in self._doubted.items()
        ]

    def __call__(self, piece: Piece) -> Any:
        """An array of L x 2."""
        row, kind = piece.content, kind_of(piece)
        try:
            if kind != IDS and "labels" in row:
                raise ValueError("`labels` must go with `input_ids`, and have one for each token")
            if kind == IDS:
                return _as_given(row)
            ids, is_label = self._of_text(piece) if kind == TEXT else self._of_chat(piece)
        except ValueError as error:
            raise UserError(f"{piece.where}: {error}.") from error
        return np.stack([ids, np.where(is_label, ids, IGNORED_LABEL)], axis=1)

    def _of_text(self, piece: Piece) -> tuple[Any, Any]:
        prompt = piece.content.get("prompt", "")
        if not isinstance(
            answer := piece.content.get("completion", piece.content.get("content")), str
        ):
            raise ValueError("its completion must be text, as its prompt is")
        ids = self._ids(piece, prompt + answer)
        if (end := self._tokeniser.end) is not None and end not in ids[-1:]:
            ids = np.append(ids, end)
        start = _shared(ids, self._ids(piece, prompt)) if prompt else 0
        return ids, np.arange(len(ids)) >= start

    def _of_chat(self, piece: Piece) -> tuple[Any, Any]:
        chat, conversation = self._chat, conversation_in(piece.content)
        text = chat.text(conversation)
        self._tokeniser.encoded(piece._replace(content=text))
        if omission := omission_in(text, conversation):
            self._doubt(piece, f"{omission}, as the chat template writes them")
        if "completion" in piece.content:
            turns = len(conversation.messages) - len(piece.content["completion"])
            prompt = chat.text(conversation, turns, add_generation_prompt=True)
            return chat.tokens(text, [(_shared(np.array([*text]), np.array([*prompt])), len(text))])
        if self._train_on != ALL and chat.marks_answers(conversation):
            ids, is_label = chat.marked(conversation)
        elif self._train_on == ASSISTANT:
            ids, is_label = chat.tokens(text, list(chat.answers(conversation, text)))
        else:
            ids, is_label = chat.tokens(text, [(0, len(text) + 1)])
            if not self._train_on:
                self._doubt(piece, _ALL_LABELLED)
        if not is_label.any():
            self._doubt(piece, "have no token of the assistant's, and so no label")
        return ids, is_label

    def _doubt(self, piece: Piece, what: str) -> None:
        self._doubted.setdefault(what, []).append(piece.where)

    def _ids(self, piece: Piece, text: str) -> Any:
        return self._tokeniser.of_text(piece._replace(content=text), with_specials=True).astype(
            np.int64
        )


def _shared(ids: Any, start: Any) -> int:
    """How many items two sequences have in common at their start."""
    count = min(len(ids), len(start))
    return int(np.append(ids[:count] != start[:count], True).argmax())


def _as_given(row: dict[str, Any]) -> Any:
    """Takes ids and labels as they are, without any padding that the attention mask shows."""
    if "content" not in row:
        raise ValueError("its prompt must be text, or a list of messages")
    ids = _numbers("ids", row["content"])
    labels = _numbers("labels", row.get("labels", row["content"]))
    is_real = _numbers("attention mask", row.get("attention_mask", [1] * len(ids))) != 0
    if not len(ids) == len(labels) == len(is_real):
        raise ValueError(
            f"it has {len(ids):,} ids, {len(labels):,} labels and {len(is_real):,} places in its "
            "attention mask. An example needs one of each for every token"
        )
    if ids.min() < 0 or ((labels < 0) & (labels != IGNORED_LABEL)).any():
        raise ValueError(f"ids must not be negative, and of labels only {IGNORED_LABEL} may be")
    if not is_real.any() or np.ptp(np.flatnonzero(is_real)) >= is_real.sum():
        raise ValueError("its attention mask must be one run of ones, with zeros only at its ends")
    return np.stack([ids, labels], axis=1)[is_real]


def _numbers(what: str, values: Any) -> Any:
    if not isinstance(values, list) or not all(type(n) is int and abs(n) < 2**31 for n in values):
        raise ValueError(f"its {what} must be a list of whole numbers under {2**31:,}")
    return np.array(values, np.int64)
