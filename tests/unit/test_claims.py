import pytest

from loaderbench.analysis.claims import FAILS, HOLDS, UNTESTABLE
from loaderbench.analysis.papers import CLAIMS, judged_claims
from loaderbench.plan.config import load_config
from runs import ROOT

ORDER = ("deeplake3", "squirrel", "ffcv", "webdataset", "pytorch")
PUBLISHED = (470, 400, 340, 305, 275)


def tables(experiment, rates, noise=(0.99, 1, 1.01), **changes):
    fixed = {"experiment": experiment, "dataset": "random", "hardware": "h", "storage": "local"}
    fixed |= {"status": "ok", "synthetic": True, "device": None}
    summary = [
        fixed | {"loader": name, "rates": [rate * each for each in noise]} | changes
        for name, rate in zip(ORDER, rates, strict=False)
    ]
    return {"summary": summary, "ingestion": [], "datasets": [{"name": "random", "samples": 500}]}


@pytest.mark.parametrize(
    ("run", "verdict"),
    [
        (tables("lakehouse-local", PUBLISHED), HOLDS),
        (tables("lakehouse-local", PUBLISHED[::-1]), FAILS),
        (tables("lakehouse-local", PUBLISHED[:3]), UNTESTABLE),
        (tables("lakehouse-local", (1, 2, 3)), FAILS),
        (tables("lakehouse-local", PUBLISHED, noise=(0.7, 1, 1.3)), UNTESTABLE),
        (tables("lakehouse-local", PUBLISHED, noise=(1,)), UNTESTABLE),
        (tables("lakehouse-local", PUBLISHED, status="invalid"), UNTESTABLE),
        (tables("overview-single", (100, 105, 110)), HOLDS),
        (tables("overview-single", (100, 105, 210)), FAILS),
        (tables("overview-single", (100,)), UNTESTABLE),
        (tables("overview-single", (100, 105, 110), device="cpu"), UNTESTABLE),
    ],
)
def test_a_verdict_follows_the_results(run, verdict):
    (claim,) = judged_claims(run)
    assert claim["verdict"] == verdict
    assert "500 samples of random, not 50,000" in claim["departures"]


def test_every_claim_has_its_experiment_in_the_preset():
    experiments = load_config({"preset": "papers"}, [ROOT]).experiments
    assert {claim.experiment for claim in CLAIMS} <= experiments.keys()
