"""The one list of faults that `check` and `watch` can find, each with its cure."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass
class Finding:
    is_fault: bool  # it was seen; a suspicion is only a reminder
    text: str
    cure: str
    loader: str = ""

    @property
    def severity(self) -> str:
        return "fault" if self.is_fault else "reminder"


class Fault(NamedTuple):
    text: str
    cure: str

    def found(self, is_fault: bool = True, /, **facts: object) -> Finding:
        return Finding(is_fault, self.text.format(**facts), self.cure.format(**facts))

    def suspected(self, **facts: object) -> Finding:
        return self.found(False, **facts)


_SHARE_BY_WORKER = (
    "In __iter__, take only this worker's share, as with `info = get_worker_info()` and "
    "`files[info.id :: info.num_workers]`."
)
_SHARE_BY_RANK = (
    "Pass sampler=DistributedSampler(dataset), with one seed for all ranks and in place of "
    "shuffle=True. In a stream, take only this rank's share, as with files[rank::world_size]."
)
_DRAW = (
    "Draw from torch, `random` or `np.random`, which DataLoader seeds anew for each worker and "
    "epoch, and do not seed them again. Seed a generator of your own in worker_init_fn, from "
    "`torch.initial_seed() % 2**32`."
)
_OPEN_IN_EACH = "Open the file in each worker, at its first sample, or read with os.pread."

# Who gets which samples.
WORKERS_REPEAT = Fault(
    "Every worker repeats the whole stream, so each sample comes {workers} times in an epoch.",
    _SHARE_BY_WORKER,
)
WORKERS_WOULD_REPEAT = Fault(
    "With more workers, each would repeat the whole stream.", _SHARE_BY_WORKER
)
WORKERS_DIFFER_BY_CHANCE = Fault(
    "Workers differ only in their random numbers. That is right for endless sampling, but if each "
    "shuffles the whole dataset, an epoch repeats it.",
    _SHARE_BY_WORKER,
)
WORKERS_OVERLAP = Fault(
    "Two workers give {count:,} of the same samples in one epoch, so those come twice.",
    _SHARE_BY_WORKER,
)
RANKS_REPEAT = Fault(
    "Every rank gets the whole dataset, so an epoch repeats it on each.", _SHARE_BY_RANK
)
RANKS_WOULD_REPEAT = Fault(
    "With several ranks, each would get the whole dataset. That is no fault on one GPU, or under "
    "a framework that shares it out; --ranks 2 makes it one.",
    _SHARE_BY_RANK,
)
RANKS_GET_THE_SAME = Fault(
    "Every rank gets the same samples, so each comes twice or more in an epoch.",
    "Give each data-parallel rank a share or a seed of its own. " + _SHARE_BY_RANK,
)
RANKS_DIFFER_BY_CHANCE = Fault(
    "Ranks differ only in their random numbers, so they must not all set one seed.",
    "Add the rank to the seed, or share out the files.",
)
RANKS_OVERLAP = Fault(
    "Ranks get {count:,} of the same samples, and so miss others.", _SHARE_BY_RANK
)
RANKS_UNEQUAL = Fault(
    "Ranks get unequal numbers of batches ({counts}), which hangs a plain DDP loop.",
    "Give each rank as many samples, as DistributedSampler does, or use DDP's join().",
)
SHARED_OUT_TWICE = Fault(
    "The data is shared out twice, so an epoch has only {got:,} of {length:,} samples, and nobody "
    "gets the rest.",
    "Leave out the DistributedSampler, since Accelerate's prepare() shares the loader out itself.",
)
SAMPLES_MISSED = Fault(
    "An epoch has only {got:,} of {length:,} samples, and nobody gets the rest.",
    "Make the sampler cover the dataset, and give it the true number of ranks. For validation, "
    "leave out drop_last.",
)
SAMPLES_TWICE = Fault(
    "In one epoch, {twice:,} samples come twice or more, and {missed:,} of {length:,} never.",
    "Make the sampler give each index once, unless it draws with replacement on purpose.",
)
WRONG_LENGTH = Fault(
    "len(loader) is {length:,}, but an epoch has {arriving} batches, so learning-rate schedules "
    "and progress counts are off.",
    "Make __len__ count what arrives. A stream's must allow for its share of the ranks, for "
    "samples that it drops, and for each worker's short last batch.",
)
EMPTY_AGAIN = Fault(
    "Every epoch after the first is empty.",
    "Open the stream anew in __iter__, and not once in __init__.",
)

# What changes from epoch to epoch.
SAME_ORDER = Fault(
    "Every epoch has the same order, since it is never shuffled anew.",
    "Pass shuffle=True, and do not seed the sampler with the same number before each epoch.",
)
SET_EPOCH_NEVER_CALLED = Fault(
    "set_epoch is never called with a new epoch, so every epoch has the same {what}.",
    "Call loader.{holder}.set_epoch(epoch) before each epoch.",
)
SET_EPOCH_NEEDED = Fault(
    "The order changes only if your training loop, not seen here, calls set_epoch.",
    "Call {holder}.set_epoch(epoch) before each epoch.",
)
SET_EPOCH_MISSES_WORKERS = Fault(
    "set_epoch never reaches the persistent workers, so every epoch has the first one's order or "
    "augmentation.",
    "Leave out persistent_workers, or keep the epoch in a multiprocessing.Value.",
)
CYCLED = Fault(
    "itertools.cycle keeps the first epoch in memory and replays it, with the same order and the "
    "same augmentation.",
    "Write `while True: yield from loader` in a function, and use that.",
)
SAME_NUMBERS_IN_WORKERS = Fault("{who} the same random numbers from {generators}.", _DRAW)
SAME_NUMBERS_IN_EPOCHS = Fault(
    "Every epoch draws the same random numbers from {generators}{unless}.", _DRAW
)
RESEEDED = Fault(
    "The dataset seeds {generators} for each sample, so every epoch augments a sample alike.", _DRAW
)
AUGMENTATION_KEPT = Fault(
    "The augmentation never changes: samples were drawn at random in the first epoch, and came "
    "back the same in later ones.",
    "Cache the samples before any random step, and apply that step at every read.",
)
CHANGED_IN_PLACE = Fault(
    "Reading a sample changes the stored data in place, in `{name}`, so each epoch transforms it "
    "again.",
    "Copy the array before you change it, as with .clone() or .copy().",
)

# Validation.
VALIDATION_PADDED = Fault(
    "Validation is padded: {twice:,} of its {length:,} samples come twice, which biases a metric "
    "that counts them.",
    "Drop the repeats before you average, as Accelerate's gather_for_metrics does, or give each "
    "rank range(rank, len(dataset), world_size) as its sampler.",
)
VALIDATION_AUGMENTED = Fault(
    "Validation is augmented: {sign}.",
    "Give validation a dataset object of its own, with a transform that draws nothing. The parts "
    "of random_split share one transform.",
)
VALIDATION_OVERLAPS = Fault(
    "Validation overlaps with training: at least {count:,} of its samples also come from {other}.",
    "Split the data once, with one seed, and build both loaders from that split.",
)
CLASSES_DIFFER = Fault(
    "The classes are numbered otherwise than in {other}: {name!r} is {here} here and {there} "
    "there.",
    "Build both datasets from one list of classes. ImageFolder numbers the folders that it finds.",
)

# What the batches hold.
NAN = Fault(
    "{field} holds NaN, in {count:,} of the {batches:,} batches that were looked at.",
    "Find the samples with torch.isnan. A division by a deviation of zero is the usual cause.",
)
WRONG_SCALE = Fault(
    "The pixel values are {how}.",
    "Scale to [0, 1] once and normalise once. ToTensor divides bytes by 255, and leaves floats.",
)
LABELS_MASKED = Fault(
    "All labels are masked with -100 in {count:,} of {rows:,} samples, which so teach nothing.",
    "Raise the length at which examples are cut, or mend what finds the start of the answer.",
)
END_TOKEN_UNLABELLED = Fault(
    "The end token, {token}, is never a label, so the model cannot learn to stop.",
    "End each example with it, and mask padding by attention_mask and not by the padding's id.",
)
MASKS_BLENDED = Fault(
    "The masks in {field} have blended classes: along their edges lie values between those of "
    "the regions.",
    "Resize and rotate masks with nearest-neighbour interpolation.",
)
MUCH_PADDING = Fault(
    "{share:.0%} of the batches is padding.",
    "Batch samples of like length together, or pack them, and pad only to the batch's longest.",
)

# The processes.
HANGS = Fault(
    "The loader hangs: after {samples:,} samples, no batch came for {seconds:.0f} s.{where}",
    "Give what it waits for a timeout. If so long a wait is usual, allow more time.",
)
FILE_SHARED = Fault("The workers share the position in the open file {file}.", _OPEN_IN_EACH)
FILE_SHARED_AND_MIXED_UP = Fault(
    "The workers share the position in the open file {file}, so samples come with other samples' "
    "bytes.",
    _OPEN_IN_EACH,
)
ONE_CORE = Fault(
    "All {workers} workers are bound to one core, so they take turns.",
    "Call os.sched_setaffinity(0, range(os.cpu_count())) in worker_init_fn, or remove what binds "
    "them, such as KMP_AFFINITY or OMP_PROC_BIND.",
)
MEMORY_GROWS = Fault(
    "The memory of {who} keeps growing: by {megabytes:,.0f} MB in {samples:,} samples, without "
    "levelling off.",
    "Keep nothing from one sample to the next, or bound the cache that does.",
)
LIST_COPIED = Fault(
    "Each worker's memory rises, by {megabytes:,.0f} MB so far, as it copies the Python objects "
    "in `{name}` that it reads.",
    "Hold the records in NumPy arrays or an Arrow table, which workers share.",
)
LEAST_COPIED_BYTES = 100e6
