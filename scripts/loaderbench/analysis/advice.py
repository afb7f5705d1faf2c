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
from loaderbench.analysis.verdict.rule import Decision
from loaderbench.model.columns import RatedLoader
from loaderbench.model.entries import Step
from loaderbench.model.settings import ORIGINAL, work_of
from loaderbench.model.tables import Tables

TIES_NAMED, LEADING = 3, 6
ONE_LINE = "from loaderbench_runtime import faster; loader = faster(loader)"
TIE, SLOWER = "a tie", "slower"
_BOTTLENECKS = {
    "storage": "the storage",
    "latency": "latency, since it waits on its requests",
    "decoding": "decoding, so more cores would help",
    "your transform": "your transform, so more cores would help",
    "accelerator": "the accelerator, as it should be",
    "loader overhead": "the loader's own overhead",
}


def again_with(setting: str) -> str:
    return f"run the same command with `--config {setting}`"


class StepTaken(NamedTuple):
    name: str
    row: RatedLoader
    gain: str  # over the best of the steps before it
    cost: EpochCost


class Answer:
    def __init__(self, rows: Sequence[RatedLoader], tables: Tables) -> None:
        self.rows, self._tables = rows, tables
        self._decision = decision = Decision([row.entry for row in rows])
        self.choice = rows[decision.choice]
        self.tied = [rows[each] for each in decision.tied]
        self.baseline = None if decision.baseline is None else rows[decision.baseline]

    def _speed_up(self, place: int, over: int) -> str:
        """A ratio only for a lead that the rule accepts, which is stricter than an interval."""
        comparison = self._decision.comparison
        if not comparison.beats(place, over):
            return SLOWER if comparison.beats(over, place) else TIE
        ratio = comparison.ratio(place, over)
        return wording.times(ratio) if (ratio.low or 0) > 1 else f"roughly {ratio.value:.1f} times"

    def gain(self) -> str:
        decision = self._decision
        if decision.baseline is None:
            return "Stock PyTorch has no rate here to compare with."
        if self.choice.entry.step == Step.SETTINGS:
            return "No rival that could be advised was clearly faster." if self.rows[1:] else ""
        counts = sorted({self.rows[each].workers for each in decision.stock})
        if decision.starved_baseline() is not None:
            more = max(1, counts[-1])
            return (
                "No fair gain can be given, since stock PyTorch mostly waited for this storage "
                f"with {wording.counted(counts[-1], 'worker')}. To try more, "
                f"{again_with(f'workers={4 * more},{16 * more}')}."
            )
        workers = wording.counted(self.rows[decision.baseline].workers, "worker")
        stock = f"stock PyTorch with {workers}" + (", its best count" if counts[1:] else "")
        gain = self._speed_up(decision.choice, decision.baseline)
        if gain == TIE:
            return f"Its lead over {stock} is not proved, but it ties with the fastest."
        if gain == SLOWER:
            return f"That is less than the rate of {stock}, which cannot be advised."
        return f"That is {gain} the rate of {stock}."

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
        decision, said = self._decision, []
        if self.tied:
            labels = [wording.entry_label(row, self.rows) for row in self.tied]
            said.append(f"Tied with the choice: {wording.some_of(labels, TIES_NAMED)}.")
        if any(row.entry.step > self.choice.entry.step for row in self.tied):
            said.append("Among ties, the choice is the one that changes least for you.")
        if decision.next_round():
            rounds = wording.counted(len(self.choice.entry.rates), "round")
            again = again_with(f"budget_s={self._next_budget_s()}")
            said.append(f"This rests on {rounds}. To be surer, {again}.")
        return " ".join(said)

    def _next_budget_s(self) -> int:
        """Over the last one, since only a changed budget gives more rounds.

        A contest gets only a share of its experiment's budget.
        """
        last = self._tables.budgets_s.get(self.choice.experiment, 0)
        needed = min(3 * self._decision.seconds_to_settle(), 3 * max(last, 100))
        return 300 * math.ceil(max(1 + last, needed) / 300)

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
            yield f"Its bottleneck is {_BOTTLENECKS[choice.bottleneck]}."
        if choice.bottleneck == "latency":
            yield f"To hide that, {again_with(f'workers={4 * max(1, choice.workers)}')}."
        if choice.remarks:
            yield f"{choice.remarks}."

    def steps(self) -> list[StepTaken]:
        """The plainest stock PyTorch, then the best that each further step offers."""
        decision, rows = self._decision, self.rows
        plainest = min(decision.stock, key=lambda n: rows[n].workers, default=None)
        names = ["Stock PyTorch", "New settings", "Same files", "Conversion"]
        if self.all_need_a_conversion():
            changes = (*names[:2], "New recipe", "Best loader")
            names = [f"{name}, after a conversion" for name in changes]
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
                    gain = self._speed_up(place, before)
                taken.append(
                    StepTaken(name, rows[place], gain, epoch_cost(rows[place], self._tables))
                )
                before = place if before is None else min(before, place)  # rows are fastest first
        return taken

    def leading(self) -> list[RatedLoader]:
        """The fastest few, with the choice and stock PyTorch wherever they stand."""
        named = self.choice, self.baseline
        return [
            row
            for place, row in enumerate(self.rows)
            if place < LEADING or any(row is each for each in named)
        ]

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
        if last.row is not self.choice and last.gain in (TIE, SLOWER, ""):
            return f"{text} It is not clearly faster, so converting is not advised."
        if saving <= 0:
            return (
                f"{text} This accelerator is fed without it, so it pays off only for a faster one."
            )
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
    # A loader that alone had to copy first has no rival, so nothing was chosen there.
    others = [each for each in others if each.choice.access == "direct" or each.baseline]
    agreeing = [each for each in others if each.agrees_with(first.choice)]
    return Advice(first, agreeing, [each for each in others if each not in agreeing], shrunk)


def _work(answer: Answer) -> tuple[object, ...]:
    row = answer.choice
    return row.experiment, row.hardware, work_of(row, "short_side", "keep_bytes")
