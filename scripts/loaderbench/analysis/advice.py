"""The answer of each contest, in words, and the one among them that is the recommendation."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loaderbench.analysis import wording
from loaderbench.analysis.bottlenecks import has_accelerator
from loaderbench.analysis.costs import EpochCost, conversion_cost, epoch_cost
from loaderbench.analysis.summary import contests, rated
from loaderbench.analysis.verdict.comparison import AHEAD, NOT_SETTLED, TIED, Comparison, Lead
from loaderbench.analysis.verdict.lead_text import lead_in_words, lead_ratio
from loaderbench.analysis.verdict.rule import Decision
from loaderbench.analysis.wording import again_with
from loaderbench.model.columns import RatedLoader
from loaderbench.model.entries import Step
from loaderbench.model.settings import work_of
from loaderbench.model.tables import Tables
from loaderbench.system.text import counted, duration, number, size

RIVALS_NAMED, LEADING = 3, 6
ONE_LINE = "from loaderbench_runtime import faster; loader = faster(loader)"
_BOTTLENECKS = {
    "storage": "the storage",
    "latency": "latency, since it waits on its requests",
    "decoding": "decoding, so more cores would help",
    "your transform": "your transform, so more cores would help",
    "accelerator": "the accelerator, as it should be",
    "loader overhead": "the loader's own overhead",
}


class StepTaken(NamedTuple):
    name: str
    row: RatedLoader
    lead: Lead | None  # over the best of the steps before it
    cost: EpochCost


class Answer:
    def __init__(self, rows: Sequence[RatedLoader], tables: Tables) -> None:
        self.rows, self._tables = rows, tables
        self._decision = decision = Decision([row.entry for row in rows])
        self.choice = rows[decision.choice]
        self.baseline = None if decision.baseline is None else rows[decision.baseline]
        self._lead, self._labels = decision.comparison.lead, wording.entry_labels(rows)
        self._is_starved = decision.starved_baseline() is not None

    def origin(self) -> str:
        """Such as "From the disk" or "From S3 (MinIO)"."""
        row = self.choice
        kind = "S3" if self._tables.storages[row.storage].on_s3 else "the disk"
        if row.storage == "local":
            return f"From {kind}"
        return f"From {kind} ({wording.storage_label(row)})"

    def against_stock(self, place: int) -> Lead | None:
        """None where there is no fair baseline, and for the baseline itself."""
        baseline = self._decision.baseline
        if baseline is None or baseline == place or self._is_starved:
            return None
        return self._lead(place, baseline)

    def gain(self) -> str:
        decision = self._decision
        if decision.baseline is None:
            return "Stock PyTorch has no rate here to compare with."
        if self.choice.entry.step == Step.SETTINGS:
            if (fastest := decision.eligible[0]) in decision.stock:
                return "No rival that could be advised was faster." if self.rows[1:] else ""
            subject = f"The fastest rival ({self._labels[fastest]})"
            return lead_in_words(subject, self._lead(fastest, decision.choice), "the choice")
        counts = sorted({self.rows[each].workers for each in decision.stock})
        if not (lead := self.against_stock(decision.choice)):
            more = max(1, counts[-1])
            return (
                "No fair gain can be given, since stock PyTorch mostly waited for this storage "
                f"with {counted(counts[-1], 'worker')}. To try more, "
                f"{again_with(f'workers={4 * more},{16 * more}')}."
            )
        workers = counted(self.rows[decision.baseline].workers, "worker")
        stock = f"stock PyTorch with {workers}" + (" (its best count)" if counts[1:] else "")
        if (self.choice.batching, self.rows[decision.baseline].batching) == ("by_length", "random"):
            stock += " and random batches"
        return lead_in_words("It", lead, stock)

    def needs_one_line(self) -> bool:
        return self.choice.entry.step == Step.ONE_LINE

    def adoption(self) -> str:
        """The line of code or the command with which the user takes up the choice."""
        return ONE_LINE if self.needs_one_line() else self.choice.export_command

    def with_one_line(self) -> str:
        """What `faster` gives, where the choice asks for more than its one line."""
        offered = [n for n in self._decision.eligible if self.rows[n].entry.step == Step.ONE_LINE]
        if not offered or self.choice.entry.step <= Step.ONE_LINE:
            return ""
        rate = number(self.rows[offered[0]].projected_samples_per_s)
        text = f"The one line `loader = faster(loader)` is less work, for {rate} samples/s."
        lead = self.against_stock(offered[0])
        return f"{text} {lead_in_words('That', lead, 'stock PyTorch')}" if lead else text

    def catches(self) -> str:
        """What the user takes on with the choice, beyond its code."""
        row, said = self.choice, []
        if (declared := self._tables.loaders[row.loader]).is_unmaintained:
            said.append(
                f"{row.loader} seems unmaintained: the last release that loaderbench knows of is "
                f"from {declared.last_release}."
            )
        if row.reencoded_files:
            said.append(f"Its format needs {wording.reencoded_note(row)}.")
        return " ".join(said)

    def standing(self) -> str:
        """Says which rivals are tied with the choice or not settled, and what would settle them."""
        decision, said = self._decision, []
        leads = {n: self._lead(n, decision.choice) for n in decision.unbeaten}
        for outcome, heading in ((TIED, "Tied with it"), (NOT_SETTLED, "Not settled against it")):
            rivals = [
                f"{self._labels[n]} at {lead_ratio(leads[n])}"
                for n in sorted(leads)
                if leads[n].outcome == outcome
            ]
            if rivals:
                said.append(f"{heading}: {wording.some_of(rivals, RIVALS_NAMED)}.")
        if any(n < decision.choice for n in leads):  # rows are fastest first
            said.append("Of those that no other is ahead of, it asks least of you.")
        if decision.next_round():
            rounds = counted(len(self.choice.entry.rates), "round")
            again = again_with(f"budget_s={self._next_budget_s()}")
            is_open = NOT_SETTLED in " ".join([*said, self.gain(), self.with_one_line()]).lower()
            purpose = "To settle what is open" if is_open else "To be surer"
            said.append(f"This rests on {rounds}. {purpose}, {again}.")
        return " ".join(said)

    def _next_budget_s(self) -> int:
        """Over the last one, since only a changed budget gives more rounds.

        A contest gets only a share of its experiment's budget.
        """
        last = self._tables.budgets_s.get(self.choice.experiment, 0)
        needed = min(3 * self._decision.seconds_to_settle(), 3 * max(last, 100))
        return 300 * math.ceil(max(1 + last, needed) / 300)

    def remarks(self) -> Iterator[str]:
        choice, fastest, label = self.choice, self.rows[0], self._labels[0]
        if choice.weak_shuffle:
            yield "It hardly shuffles, and nor does any other here."
        elif fastest.weak_shuffle:
            yield f"{label} was faster, but hardly shuffles."
        if fastest.entry.fails_to_resume:
            yield f"{label} was the fastest, but was not shown to resume exactly."
        if fastest.entry.is_untried_on_gpu:
            yield (
                f"{label} was the fastest, but it decodes on the "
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
        names = ["Stock PyTorch", "New settings", "One line", "Same files", "Conversion"]
        if self.all_need_a_conversion():
            changes = (*names[:3], "New recipe", "Best loader")
            names = [f"{name}, after a conversion" for name in changes]
        places = {names[0]: plainest}
        for name, step in zip(names[1:], Step, strict=True):
            offered = [n for n in decision.eligible if rows[n].entry.step == step]
            best = next(iter(decision.preferred(offered)), None)
            best = decision.choice if decision.choice in offered else best
            places[name] = None if best == plainest else best
        taken, before = [], None
        for name, place in places.items():
            if place is not None:
                lead = None
                if before is not None and not (self._is_starved and before in decision.stock):
                    lead = self._lead(place, before)
                taken.append(
                    StepTaken(name, rows[place], lead, epoch_cost(rows[place], self._tables))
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
        row = self.choice
        manifest = self._tables.manifest(row.dataset if row.stands_in else row.stored)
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
            f"Converting for {row.loader} takes {duration(cost.seconds)} ({work} if a "
            f"GPU waits), and its copy of {size(cost.copy_bytes)} costs {copy} a month."
        )
        if is_unavoidable:
            return f"No loader here reads your files as they lie. {text}"
        if not earlier or not has_accelerator(row):
            return text
        saving = min(each.cost.total for each in earlier) - last.cost.total
        if last.row is not self.choice and not (last.lead and last.lead.outcome == AHEAD):
            return f"{text} It is not shown to be ahead, so converting is not advised."
        if saving <= 0:
            return (
                f"{text} This accelerator is fed without it, so it pays off only for a faster one."
            )
        epochs = math.ceil((cost.work + cost.copy_a_month) / saving)
        return f"{text} The work and a month of the copy are paid for by epoch {epochs:,}."

    def against_originals(self, originals: "Answer") -> "Copy":
        """What shrinking or re-encoding gains, over their best and over stock PyTorch on them."""
        comparison = Comparison([row.entry.rates for row in (self.choice, *originals.rows)])
        best, stock = originals._decision.choice, originals._decision.baseline
        lead = comparison.lead(0, 1 + best)
        text = lead_in_words("It", lead, "the choice for the originals")
        if lead.outcome == NOT_SETTLED:
            text += f" To settle it, {again_with('repetitions=5')}."
        if lead.outcome == AHEAD and stock not in (None, best) and not originals._is_starved:
            over_stock = comparison.lead(0, 1 + (stock or 0))
            text += f" {lead_in_words('It', over_stock, 'stock PyTorch on them')}"
        return Copy(self, text, lead.outcome == AHEAD)

    def agrees_with(self, choice: RatedLoader) -> bool:
        """It differs only if it is ahead of that choice, or is tied with it and asks less."""
        equals = [
            self.rows[n]
            for n in self._decision.unbeaten
            if self.rows[n].entry.step == self.choice.entry.step
            or self._lead(n, self._decision.choice).outcome == NOT_SETTLED
        ]
        labels = map(wording.settings_label, [self.choice, *equals])
        forms = {(each.short_side, each.counts_as_original) for each in (choice, self.choice)}
        return len(forms) == 1 and wording.settings_label(choice) in labels


class Copy(NamedTuple):
    """The answer for shrunk or re-encoded data."""

    answer: Answer
    gain: str
    is_advised: bool  # only if it is ahead of the choice for the originals


class Advice(NamedTuple):
    first: Answer
    elsewhere: list[Answer]  # the same case from S3 if the first is from a disk, or the reverse
    agreeing: list[Answer]
    differing: list[Answer]
    copies: list[Copy]


def answers(tables: Tables) -> list[Answer]:
    allowed = [row for row in rated(tables.summary, RatedLoader) if not row.over_memory_cap]
    return [Answer(rows, tables) for rows in contests(allowed)]


def advice(tables: Tables) -> Advice | None:
    """The first contest of the config leads."""
    if not (found := [each for each in answers(tables) if not each.choice.entry.fails_to_resume]):
        return None
    form = "short_side", "keep_bytes"
    originals = {_work(each, *form): each for each in found if each.choice.counts_as_original}
    twins = {each: originals.get(_work(each, *form), each) for each in found}
    copies = [each.against_originals(twin) for each, twin in twins.items() if twin != each]
    first, *others = (each for each, twin in twins.items() if twin == each)
    if _has_rivals(first):  # where a loader had none, nothing was chosen
        others = list(filter(_has_rivals, others))
    on_s3 = {each: tables.storages[each.choice.storage].on_s3 for each in (first, *others)}
    elsewhere = [
        each
        for each in others
        if _work(each, "storage") == _work(first, "storage") and on_s3[each] != on_s3[first]
    ][:1]
    others = [each for each in others if each not in elsewhere]
    agreeing = [each for each in others if each.agrees_with(first.choice)]
    return Advice(first, elsewhere, agreeing, [e for e in others if e not in agreeing], copies)


def _has_rivals(answer: Answer) -> bool:
    return bool(answer.baseline) or len({row.loader for row in answer.rows}) > 1


def _work(answer: Answer, *free: str) -> tuple[object, ...]:
    row = answer.choice
    return row.experiment, row.hardware, work_of(row, *free)
