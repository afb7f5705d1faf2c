"""Counts a batch's tokens and padding, and looks at which of them are labels."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import torch

from loaderbench.diagnosis import counts as keys
from loaderbench.diagnosis.inspection.parts import attributes, reachable
from loaderbench.diagnosis.inspection.values import flat_values

IGNORED = -100


class TokenCounter:
    def __init__(self, holders: Iterable[Any]) -> None:
        self._holders = holders
        self._padding: int | None = None  # the id, for batches that have no attention mask

    @cached_property
    def _end(self) -> int | None:
        for holder in self._holders:
            for _name, part in reachable(holder):
                if type(part).__module__.startswith("transformers.") and (
                    "_special_tokens_map" in attributes(part)
                ):
                    return part.eos_token_id
        return None

    def count(
        self, tensors: dict[tuple[Any, ...], torch.Tensor], counts: Counter[str], labels: bool
    ) -> None:
        named = {path[-1]: each for path, each in tensors.items() if path and each.ndim == 2}
        whole = [each for each in named.values() if each.dtype in (torch.int64, torch.int32)]
        ids, mask = named.get("input_ids", next(iter(whole), None)), named.get("attention_mask")
        if mask is None and ids is not None:
            if self._padding is None and labels:
                self._padding = _padding_in(ids)
            if self._padding is not None:
                mask = ids != self._padding
            elif "input_ids" in named:
                counts[keys.TOKENS] = counts[keys.PLACES] = ids.numel()
        if mask is not None and ids is not None:
            counts[keys.TOKENS], counts[keys.PLACES] = (
                int(np.count_nonzero(flat_values(mask))),
                mask.numel(),
            )
        if labels and ids is not None and "input_ids" in named and ids.shape[1] > 2:
            _count_starts(ids, mask, counts)
        targets = named.get("labels", whole[-1] if len(whole) > 1 else None)
        if labels and targets is not None and not targets.is_floating_point():
            self._count_labels(ids, named.get("attention_mask"), targets, counts)

    def _count_labels(self, ids: Any, mask: Any, labels: Any, counts: Counter[str]) -> None:
        is_label = labels != IGNORED
        has_labels = is_label.any(1)
        counts[keys.ROWS] = len(labels)
        counts[keys.MASKED_ROWS] = len(labels) - int(has_labels.sum())
        if ids is None or ids.shape != labels.shape:
            return
        is_copy = ((labels == ids) | ~is_label).all(1)
        is_shifted = ((labels[:, :-1] == ids[:, 1:]) | ~is_label[:, :-1]).all(1)
        is_causal = (is_copy | is_shifted) & has_labels
        counts[keys.CAUSAL_ROWS] = int(is_causal.sum())
        counts[keys.SHIFTED_ROWS] = int((is_shifted & ~is_copy).sum())
        if mask is not None and mask.shape == ids.shape:
            counts[keys.LABELLED_PADDING] = int(((is_label & (mask == 0)).sum(1) > 1).sum())
        if not is_causal.any() or mask is None or mask.shape != ids.shape:
            return
        ids, is_real = ids[is_causal], mask[is_causal] != 0
        if (end := self._end) is None:  # then it is the token with which most rows end
            last = (is_real * torch.arange(ids.shape[1], device="cpu")).argmax(1, keepdim=True)
            end = int(ids.gather(1, last).flatten().mode().values)
            ending = int((ids.gather(1, last) == end).sum())
            ending = ending if ending > 0.9 * len(ids) > 1 else 0
        else:
            ending = int(((ids == end) & is_real)[:, 1:].any(1).sum())
            if not is_real.all():  # packed text need not have any
                counts[f"{keys.END_IS_ABSENT}:{end}"] = len(ids) - ending
        _count_ends(ids, is_real, end, counts)
        if ending:
            counts[f"{keys.END_IS_MASKED}:{end}"] = ending
        if (ending or self._end is not None) and (labels == end).any():
            counts[f"{keys.END_IS_LABEL}:{end}"] = 1


def _count_starts(ids: torch.Tensor, mask: Any, counts: Counter[str]) -> None:
    first = torch.zeros(len(ids), 1, dtype=torch.int64, device="cpu")
    if mask is not None and mask.shape == ids.shape:  # padding may be on the left
        first = (mask != 0).byte().argmax(1, keepdim=True).clamp(max=ids.shape[1] - 3)
    counts[keys.STARTED_ROWS] = len(ids)
    for one, two, three in ids.gather(1, first + torch.arange(3, device="cpu")).tolist():
        if one == two != three:
            counts[f"{keys.TWO_STARTS}:{one}"] += 1


def _count_ends(ids: torch.Tensor, is_real: torch.Tensor, end: int, counts: Counter[str]) -> None:
    """Counts by their length the rows that fill the batch's width and lack the end token."""
    has_end = ((ids == end) & is_real)[:, 1:].any(1)
    counts[keys.ENDED_ROWS] = int((has_end & ~is_real.all(1)).sum())
    if cut := int((~has_end & is_real.all(1)).sum()):
        counts[f"{keys.CUT_ROWS}:{ids.shape[1]}"] = cut


def _padding_in(ids: torch.Tensor) -> int | None:
    """The id that only ever fills the ends of rows, to several lengths."""
    candidate = int(ids[:, -1].mode().values)
    is_padding = ids == candidate
    only_at_ends = bool((is_padding[:, 1:] >= is_padding[:, :-1]).all())
    return candidate if only_at_ends and len(is_padding.sum(1).unique()) > 2 else None
