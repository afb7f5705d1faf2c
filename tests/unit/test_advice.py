from loaderbench.analysis.advice import advice
from loaderbench.analysis.summary import add_places
from rows import loader_row


def row(loader, *rates, **changes):
    return loader_row(*rates, loader=loader, **changes)


def answer(*rows):
    add_places(rows)
    (found,) = advice(rows)
    return f"{found.settings}. {' '.join(found.remarks)}"


def test_the_gain_is_over_stock_pytorch_at_its_best_and_ties_are_named():
    assert answer(
        row("pytorch", 100, 102, 104),
        row("pytorch", 50, 51, 52, workers=1),
        row("ffcv", 200, 204, 208, bottleneck="decoding", share_of_limit=0.9),
        row("dali", 190, 200, 210),
    ) == (
        "ffcv, stock, batch 64, 2 workers. That is 2.00 times (1.91 to 2.09) the rate of stock "
        "PyTorch at its best settings here. Tied with it: dali, 2 workers. It reaches 90% of its "
        "limit. The bottleneck is decoding. Add cores, or store smaller images."
    )


def test_a_loader_that_hardly_shuffles_is_not_advised():
    text = answer(row("pytorch", 100, 102), row("serial", 900, 910, weak_shuffle=True))
    assert text.startswith("pytorch, stock")
    assert "serial was faster, but hardly shuffles" in text


def test_one_repetition_claims_no_lead():
    assert "its lead may be noise" in answer(row("pytorch", 100), row("ffcv", 900))
