import pytest

from loaderbench.analysis.claims import FAILS, HOLDS, UNTESTABLE
from loaderbench.analysis.papers import CLAIMS, judged_claims
from loaderbench.workflow.plan.config import load_config
from rows import loader_row, manifest, tables_with
from runs import ROOT

ORDER = ("deeplake3", "squirrel", "ffcv", "webdataset", "pytorch")
PUBLISHED = (470, 400, 340, 305, 275)


def tables(experiment, rates, noise=(0.99, 1, 1.01), samples=5000, **changes):
    fixed = {"experiment": experiment, "dataset": "random", "synthetic": True, "samples": samples}
    summary = [
        loader_row(*(rate * each for each in noise), loader=name, **fixed | changes)
        for name, rate in zip(ORDER, rates, strict=False)
    ]
    return tables_with(summary=summary, datasets=[manifest(name="random", samples=samples)])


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
    assert claim.verdict == verdict
    size, loader = claim.departures[:2]
    assert (size, "not its C++ one" in loader) == ("5,000 samples of random, not 50,000", True)


@pytest.mark.parametrize(("rates", "verdict"), [(PUBLISHED, HOLDS), (PUBLISHED[::-1], FAILS)])
def test_start_up_decides_no_claim_of_a_shrunken_run(rates, verdict):
    for changes in ({"samples": 4000}, {"setup_s": 3}):
        (claim,) = judged_claims(tables("lakehouse-local", rates, **changes))
        assert (claim.verdict, len(claim.findings)) == (UNTESTABLE, 4)
        assert "start-up" in claim.obstacles[0]
    fast = [100 * rate for rate in rates]
    assert judged_claims(tables("lakehouse-local", fast, samples=50_000))[0].verdict == verdict


def test_every_claim_has_its_experiment_in_the_preset():
    experiments = load_config({"preset": ["papers", "landscape"]}, [ROOT]).experiments
    assert {claim.experiment for claim in CLAIMS} <= experiments.keys()
