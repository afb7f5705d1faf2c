"""The answer of each contest, in words, and the one among them that is the recommendation."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from loaderbench.analysis import wording
from loaderbench.analysis.bottlenecks import has_accelerator
from loaderbench.analysis.costs import EpochCost, conversion_cost, epoch_cost
from loaderbench.analysis.summary import contests, rated
from loaderbench.analysis.verdict.comparison import Comparison
from loaderbench.analysis.verdict.rule import CLOSE_ENOUGH, Decision
from loaderbench.model.columns import RatedLoader
from loaderbench.model.entries import Step
from loaderbench.model.settings import ORIGINAL, work_of
from loaderbench.model.tables import Tables

TIES_NAMED = 3
ONE_LINE = "from loaderbench_runtime import faster; loader = faster(loader)"
ONE_LINE_NOTE = (
    "That gives your own loader and transform the same kind of shortcuts, with no conversion. "
    "In loaderbench's clone, this installs it: pip install ./scripts/runtime"
)
_REMEDIES = {
    "storage": "the storage. Use a faster one, or copy the data first",
    "latency": "latency, since it waits on its requests. Try more workers, or copy the data first",
    "decoding": "decoding. Add cores, or store smaller samples, as `short_side` does for images",
    "your transform": "your transform. Add cores, or see whether `like` can do its work",
    "accelerator": "the accelerator, as it should be",
    "loader overhead": "the loader's own overhead. The tuner searches its settings",
}


class StepTaken(NamedTuple):
    name: str
    row: RatedLoader
    gain: str  # over the best of the steps before it
    cost: EpochCost


class Answer:
    one_line_note = ONE_LINE_NOTE

    def __init__(self, rows: Sequence[RatedLoader], tables: Tables) -> None:
        self.rows, self._tables = rows, tables
        self._decision = decision = Decision([row.entry for row in rows])
        self.choice = rows[decision.choice]
        self.tied = [rows[each] for each in decision.tied]
        self.baseline = None if decision.baseline is None else rows[decision.baseline]

    def gain(self) -> str:
        decision = self._decision
        if decision.baseline is None:
            return "Stock PyTorch has no rate here to compare with."
        if self.choice.entry.step == Step.SETTINGS:
            return "Nothing was shown to beat stock PyTorch." if self.rows[1:] else ""
        gain = wording.times(decision.comparison.ratio(decision.choice, decision.baseline))
        tried = ", ".join(map(str, sorted({self.rows[each].workers for each in decision.stock})))
        workers = self.rows[decision.baseline].workers
        if decision.starved_baseline() is not None:
            return (
                f"No fair gain can be given: with {tried} workers, stock PyTorch mostly waited for "
                "this storage. Add larger counts to `workers`, with enough `samples` to "
                "occupy them."
            )
        among = f", the best of {tried}" if "," in tried else ""
        return (
            f"That is {gain} the rate of stock PyTorch with {workers} workers{among}, under the "
            f"transform '{self.choice.transform}'. With another transform the gain will differ."
        )

    def needs_one_line(self) -> bool:
        """Whether the choice is tuned PyTorch on the user's own image files, as they lie."""
        row = self.choice
        return (row.loader, row.recipe, row.entry.step) == (
            "pytorch",
            "tuned",
            Step.RECIPE,
        ) and row.suits_faster

    def adoption(self) -> str:
        """The line of code or the command with which the user takes up the choice."""
        return ONE_LINE if self.needs_one_line() else self.choice.export_command

    def standing(self) -> str:
        """Says which loaders tie with the choice, and whether more time could change it."""
        decision = self._decision
        names = wording.some_of([wording.entry_label(r, self.rows) for r in self.tied], TIES_NAMED)
        ties = f"Tied with it: {names}. " if names else ""
        if not decision.next_round():
            close = f"Each is within {CLOSE_ENOUGH - 1:.0%} of it." if ties else ""
            return f"{ties}{close}" or ("None ties with it." if self.rows[1:] else "")
        if not (seconds := decision.seconds_to_settle()):
            return f"{ties}This is not settled. Measure it again with a `budget_s`."
        return (
            f"{ties}This is not settled, which would take about {wording.duration(seconds)} more: "
            "run again with a larger `budget_s`."
        )

    def remarks(self) -> Iterator[str]:
        choice, fastest = self.choice, self.rows[0]
        if choice.weak_shuffle:
            yield "It hardly shuffles, and nor does any other here."
        elif fastest.weak_shuffle:
            yield f"{wording.entry_label(fastest, self.rows)} was faster, but hardly shuffles."
        if fastest.entry.fails_to_resume:
            label = wording.entry_label(fastest, self.rows)
            yield f"{label} was the fastest, but was not shown to resume exactly."
        if fastest.entry.is_untried_on_gpu:
            yield (
                f"{wording.entry_label(fastest, self.rows)} was the fastest, but it decodes on the "
                "GPU, which a model needs too. Set `consumer` to a model to see what is left."
            )
        if choice.bottleneck:
            yield f"Its bottleneck is {_REMEDIES[choice.bottleneck]}."
        if choice.remarks:
            yield f"{choice.remarks}."

    def steps(self) -> list[StepTaken]:
        """The plainest stock PyTorch, then the best that each further step offers."""
        decision, rows = self._decision, self.rows
        plainest = min(decision.stock, key=lambda n: rows[n].workers, default=None)
        names = ["Stock PyTorch", "New settings", "Same files", "Conversion"]
        if self.all_need_a_conversion():
            names[:3] = (f"{name}, after a conversion" for name in (*names[:2], "New recipe"))
        places = {names[0]: plainest}
        for name, step in zip(names[1:], Step, strict=True):
            offered = [n for n in decision.eligible if rows[n].entry.step == step]
            best = next(iter(decision.preferred(offered)), None)
            best = decision.choice if decision.choice in offered else best
            places[name] = None if best == plainest else best
        taken, before, is_starved = [], None, decision.starved_baseline() is not None
        for name, place in places.items():
            if place is not None:
                gain = ""
                if before is not None and not (is_starved and before in decision.stock):
                    gain = wording.times(decision.comparison.ratio(place, before))
                taken.append(
                    StepTaken(name, rows[place], gain, epoch_cost(rows[place], self._tables))
                )
                before = place if before is None else min(before, place)  # rows are fastest first
        return taken

    def all_need_a_conversion(self) -> bool:
        """Whether no loader read the source as it lies, as with parquet, archives or a corpus."""
        manifest = self._tables.manifest(self.choice.stored)
        return not manifest.holds_source_files and not manifest.spec.in_place

    def conversion(self) -> str:
        """What the conversion costs once, and when that has come back."""
        *earlier, last = self.steps()
        is_unavoidable = self.all_need_a_conversion()
        row = self.choice if is_unavoidable else last.row
        cost = conversion_cost(row, self._tables)
        if not cost or not (is_unavoidable or row.entry.step == Step.CONVERSION):
            return ""
        work, copy = (
            wording.money(v, self._tables.currency) for v in (cost.work, cost.copy_a_month)
        )
        text = (
            f"Converting for {row.loader} takes {wording.duration(cost.seconds)} ({work} if a "
            f"GPU waits), and its copy of {wording.size(cost.copy_bytes)} costs {copy} a month."
        )
        if is_unavoidable:
            return f"No loader here reads your files as they lie. {text}"
        if not earlier or not has_accelerator(row):
            return text
        saving = min(each.cost.total for each in earlier) - last.cost.total
        if last.row is not self.choice:
            return f"{text} It was not shown to be faster, so converting never pays off."
        if saving <= 0:
            return f"{text} It saves nothing with this accelerator, so converting never pays off."
        epochs = math.ceil((cost.work + cost.copy_a_month) / saving)
        return f"{text} The work and a month of the copy are paid for by epoch {epochs:,}."

    def against_originals(self, originals: "Answer") -> str:
        """What shrinking or re-encoding gains, over their best and over stock PyTorch on them."""
        rows = [self.choice, *originals.rows]
        ratio = partial(Comparison([row.entry.rates for row in rows]).ratio, 0)
        best, stock = originals._decision.choice, originals._decision.baseline
        text = f"That is {wording.times(ratio(1 + best))} the choice for the originals"
        if stock is None or stock == best or originals._decision.starved_baseline() is not None:
            return f"{text}."
        return f"{text}, and {wording.times(ratio(1 + stock))} stock PyTorch on them."

    def agrees_with(self, choice: RatedLoader) -> bool:
        """A tie that asks no more of the user is no other answer."""
        equals = [row for row in self.tied if row.entry.step == self.choice.entry.step]
        labels = map(wording.settings_label, [self.choice, *equals])
        forms = {(each.short_side, each.keep_bytes) for each in (choice, self.choice)}
        return len(forms) == 1 and wording.settings_label(choice) in labels


class Advice(NamedTuple):
    first: Answer
    agreeing: list[Answer]
    differing: list[Answer]
    shrunk: list[tuple[Answer, str]]  # or re-encoded; each with its gain over the originals


def advice(tables: Tables) -> Advice | None:
    """The first contest of the config leads."""
    allowed = [row for row in rated(tables.summary, RatedLoader) if not row.over_memory_cap]
    answers = [Answer(rows, tables) for rows in contests(allowed)]
    if not (answers := [each for each in answers if not each.choice.entry.fails_to_resume]):
        return None
    originals = {
        _work(each): each
        for each in answers
        if each.choice.keep_bytes and each.choice.short_side == ORIGINAL
    }
    twins = {each: originals.get(_work(each), each) for each in answers}
    shrunk = [(each, each.against_originals(twin)) for each, twin in twins.items() if twin != each]
    first, *others = (each for each, twin in twins.items() if twin == each)
    agreeing = [each for each in others if each.agrees_with(first.choice)]
    return Advice(first, agreeing, [each for each in others if each not in agreeing], shrunk)


def _work(answer: Answer) -> tuple[object, ...]:
    row = answer.choice
    return row.experiment, row.hardware, work_of(row, "short_side", "keep_bytes")
