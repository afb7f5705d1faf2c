"""Under which heading `check` puts a change, and what it then says to do."""

import pytest

from loaderbench.diagnosis.examination import FASTER, UNCOMPARED, Remedy
from loaderbench.diagnosis.remedy_advice import next_step, remedy_sections

MORE = "--budget-s 180"


@pytest.mark.parametrize(
    ("remedy", "heading", "said"),
    [
        (Remedy(FASTER, [1.4, 1.5, 1.45], True), "Add these lines", "Make the advised"),
        (Remedy(FASTER, [1.33, 1.51], True), "Not settled", MORE),
        (Remedy(FASTER, [2.0], True), "Not settled", MORE),
        (Remedy(FASTER), "Not measured", MORE),
        (Remedy("num_workers=2", [1.9, 2], remark=UNCOMPARED), "Not settled", MORE),
        (Remedy("num_workers=2", [1.9, 2], remark="samples repeat"), "Not advised", "No change"),
        (Remedy("prefetch_factor=4", [1, 1.01, 0.99]), "Not advised", "No change"),
        (Remedy("pin_memory=True", remark="there is no GPU here"), "Not measured", "No change"),
    ],
)
def test_only_what_was_measured_is_called_unhelpful(remedy, heading, said):
    (section,) = (each for each in remedy_sections([remedy], "", MORE) if each.lines or each.code)
    assert section.title == heading
    assert said in next_step([remedy], MORE).lines[0]
    assert ("times (" in " ".join([*section.lines, *section.code])) == bool(remedy.ratios)
