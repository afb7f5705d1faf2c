"""Labels that are shifted already, and are then shifted again."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

SHIFTED = Fault(
    "In {count:,} of {rows:,} rows the labels are shifted by one token already, and {who}, so it "
    "learns the token after the next.",
    "Leave the shift to the model: `labels = input_ids.copy()`.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    seen = loader.contents
    facts = {"count": seen[counts.SHIFTED_ROWS], "rows": seen[counts.ROWS]}
    if loader.role != TRAINING or facts["count"] < max(4, facts["rows"] / 2):
        return
    if seen[counts.MODEL_SHIFTS]:
        yield SHIFTED.found(True, who="the model shifts them again", **facts)
    elif lines := loader.lines_with(counts.SHIFTING):
        yield SHIFTED.suspected(who=f"{lines[0][0]} may shift them again", **facts)
    elif job.experiment and loader.first.start.site.framework == "transformers":
        yield SHIFTED.suspected(who="a model of Hugging Face's shifts them again", **facts)
