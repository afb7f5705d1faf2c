"""Turns a row into an example: its ids, and for each the label that a model is to learn."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from loaderbench.errors import UserError
from loaderbench.harness.datasets.corpus.chat import ChatTemplate, Span
from loaderbench.harness.datasets.corpus.documents import Piece
from loaderbench.harness.datasets.corpus.tokenising import Tokeniser
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.records import digest
from loaderbench_runtime.batches import IGNORED_LABEL
from loaderbench_runtime.decoding import BYTE_TOKENS, Tokenization

IDS, TEXT, CHAT = "ids", "text", "conversations"


def kind_of(piece: Piece) -> str:
    first = next(iter(piece.content.values()))
    if isinstance(first, str):
        return TEXT
    return CHAT if isinstance(first, list) and first and isinstance(first[0], dict) else IDS


class Labeller:
    def __init__(self, spec: DatasetSpec) -> None:
        self._path = None if spec.tokenizer == BYTE_TOKENS else spec.tokenizer
        self._named_end = spec.end_token

    @cached_property
    def _template(self) -> ChatTemplate:
        return ChatTemplate(self._path)

    @cached_property
    def _tokeniser(self) -> Tokeniser:
        return Tokeniser(self._path, self._named_end or self._template.tokens.get("eos_token"))

    def described(self, first: Piece) -> tuple[Tokenization, list[str]]:
        """How rows like this one become ids, with notes for the user."""
        kind, as_text = kind_of(first), first._replace(content="")
        if kind == IDS:
            has_labels = "labels" in first.content
            return Tokenization("", None), [] if has_labels else ["Every token is a label."]
        found, labelled = self._tokeniser.tokenization_of(as_text), "Every token is a label."
        if "completion" in first.content:
            labelled = "Only the tokens of the completion are labels."
        if kind == TEXT:
            return found, [*self._tokeniser.notes_on(as_text), labelled]
        if not self._template.text:
            raise UserError(
                f"tokenizer: conversations need a chat template, and {self._path} has none beside "
                "it. Put your model's tokenizer_config.json or chat_template.jinja there."
            )
        if not self._path:
            return replace(found, end_token=None), ["Each byte of a conversation is a token."]
        if "completion" not in first.content:
            labelled = (
                "Only the assistant's tokens are labels, as the chat template marks them."
                if self._template.marks_answers
                else "Every token is a label, since the chat template has no `generation` tags."
            )
        whole = digest([found.tokenizer, self._template.text, self._template.tokens])
        return Tokenization(whole, None), [labelled]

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
        ids = self._ids(piece, prompt + answer, with_specials=True)
        if (end := self._tokeniser.end) is not None and end not in ids[-1:]:
            ids = np.append(ids, end)
        start = _shared(ids, self._ids(piece, prompt, with_specials=True)) if prompt else 0
        return ids, np.arange(len(ids)) >= start

    def _of_chat(self, piece: Piece) -> tuple[Any, Any]:
        row, render = piece.content, self._template.render
        spans: list[Span]
        if "completion" in row:
            if not isinstance(row["completion"], list):
                raise ValueError("its completion must be a list of messages, as its prompt is")
            text = render(row["prompt"] + row["completion"], row.get("tools"))[0]
            prompt = render(row["prompt"], row.get("tools"), opens_answer=True)[0]
            spans = [(_shared(np.array([*text]), np.array([*prompt])), len(text))]
        else:
            text, spans = render(row["content"], row.get("tools"))
        ids = self._ids(piece, text)
        is_label = np.full(len(ids), "completion" not in row and not self._template.marks_answers)
        for start, end in spans:  # a token that straddles an edge counts as inside
            before, through = self._ids(piece, text[:start]), self._ids(piece, text[:end])
            is_label[_shared(ids, before) : min(len(through), _shared(ids, through) + 1)] = True
        return ids, is_label

    def _ids(self, piece: Piece, text: str, with_specials: bool = False) -> Any:
        return self._tokeniser.of_text(piece._replace(content=text), with_specials).astype(np.int64)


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
