import pytest
import yaml

from loaderbench import ROOT
from loaderbench.analysis import ranking_text, wording
from loaderbench.analysis.advice import advice
from loaderbench.analysis.costs import add_idle_time, conversion_cost
from loaderbench.analysis.summary import add_places
from loaderbench.analysis.verdict.comparison import Comparison
from loaderbench.model.columns import RatedLoader, columns_of
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.declarations import FormatDeclaration, LoaderDeclaration
from loaderbench.model.storages import Prices
from loaderbench.model.tables import PricedConsumer, PricedStorage
from loaderbench.workloads.medium import all_media
from rows import loader_row, tables_with, write_row

SPREAD = (1, 1.01, 0.99, 1.02)


def row(loader, rate, recipe="stock", **changes):
    """In rounds that drift by far more than the loaders differ."""
    rates = [rate * drift * SPREAD[(n + rate) % 4] for n, drift in enumerate((0.5, 1, 2, 1))]
    kind = "files" if loader == "pytorch" else "beton"
    facts = {"loader": loader, "recipe": recipe, "format": kind, "full_samples": 3_600_000}
    return loader_row(*rates, **facts | {"cold_start": True, "epoch_s": 1} | changes)


def tables(*rows):
    add_places(rows)
    prices = Prices(0, 0, per_gb_month=0.02)
    return tables_with(
        summary=list(rows),
        ingestion=[
            write_row(
                1,
                experiment="",
                format="beton",
                mode="encoded",
                write_s=2,
                bytes=2**30,
                source_bytes=2**30,
            )
        ],
        accelerator=ConsumerSpec(name="gpu", kind="emulated", batch_size=1000, step_s=1),
        accelerator_price_per_hour=3,
        currency="EUR",
        consumers={},
        loaders={r.loader: LoaderDeclaration(env="", format="beton", recipes={}) for r in rows},
        formats={"beton": FormatDeclaration(env="", page_bytes=2**23)},
        storages={
            r.storage: PricedStorage(
                name=r.storage, kind="minio" if r.storage == "minio" else "local", prices=prices
            )
            for r in rows
        },
    )


def answer_text(run):
    return ranking_text.answer_text(run, advice(run))


def answer(*rows):
    return advice(tables(*rows)).first


def test_a_gain_by_length_names_the_baseline_s_batches():
    found = answer(row("pytorch", 100), row("memmap", 300, batching="by_length"))
    assert "ahead of stock PyTorch with 2 workers and random batches, at 3" in found.gain()


def test_the_gain_is_over_the_best_stock_pytorch_and_drift_cancels():
    found = answer(row("pytorch", 50, workers=1), row("pytorch", 100), row("ffcv", 201))
    assert found.gain() == (
        "It is ahead of stock PyTorch with 2 workers (its best count), "
        "at 2.01 times the rate (1.95 to 2.07)."
    )
    assert found.standing() == ""


def test_among_ties_nobody_converts():
    found = answer(row("pytorch", 100), row("pytorch", 201, "tuned"), row("ffcv", 206))
    assert (found.choice.loader, found.choice.recipe) == ("pytorch", "tuned")
    assert found.standing() == (
        "Tied with it: ffcv, stock at 1.02 times (0.99 to 1.06). Of those that no other is ahead "
        "of, it asks least of you."
    )
    assert found.conversion().endswith("converting is not advised.")
    assert answer(row("pytorch", 100), row("squirrel", 103)).choice.loader == "pytorch"


def test_one_line_is_advised_with_its_own_rate_and_a_tuned_recipe_with_its_export():
    def text(tuned_rate):
        tuned = row("pytorch", tuned_rate, "tuned", export_command="./run export 1.json")
        return answer_text(tables(row("pytorch", 100), row("pytorch", 160, "faster"), tuned))

    assert "Use faster(loader) on pytorch with 2 workers and batches of 64, for 161" in text(164)
    assert "To adopt it: from loaderbench_runtime import faster;" in text(164)
    assert "To adopt it: ./run export 1.json" in text(240)
    assert (
        "faster(loader)` is less work, for 161 samples/s. That is ahead of stock PyTorch"
        in text(240)
    )


def test_a_maintained_loader_wins_a_tie_and_another_is_advised_with_its_date():
    def text(old_rate):
        run = tables(row("pytorch", 100), row("new", 200), old := row("old", old_rate))
        run.loaders["old"].last_release, old.entry.is_unmaintained = "2023-03-05", True
        return answer_text(run)

    assert "Use stock new" in text(204)
    assert "unmaintained" not in text(204)
    assert "the last release that loaderbench knows of is from 2023-03-05" in text(300)


def test_the_disk_and_s3_each_get_an_answer_with_a_gain_and_a_command():
    on_s3 = row("ffcv", 150, storage="minio", export_command="./run export 2.json")
    text = answer_text(tables(row("pytorch", 100), row("pytorch", 50, storage="minio"), on_s3))
    remote = text.partition("From S3 (MinIO), use stock ffcv")[2]
    assert "at 3.00 times" in remote
    assert "To adopt it: ./run export 2.json" in remote


def test_a_few_re_encoded_files_leave_one_ranking_and_many_are_advised_only_if_ahead():
    def text(rate, **facts):
        return answer_text(
            tables(row("pytorch", 100), row("ffcv", rate, keep_bytes=False, **facts))
        )

    few = text(200, stands_in=True, reencoded_files=3)
    assert "\nUse stock ffcv" in few
    assert "Its format needs 3 files re-encoded." in few
    assert ": not advised. Its best is stock ffcv" in text(84)
    assert "(experiment e): use stock ffcv" in text(200)


def test_an_epoch_s_time_and_idle_hours_are_those_of_the_trial_that_fed_the_accelerator():
    fed = row("pytorch", 800, experiment="training", consumer="gpu", steps_s=1)
    run = tables(row("pytorch", 900), fed)
    run.consumers["gpu"] = PricedConsumer(**vars(run.accelerator), price_per_hour=3)
    add_idle_time(run)
    (step,) = advice(run).first.steps()
    assert step.cost.seconds == pytest.approx(4500, rel=0.01)
    assert step.cost.idle_gpu_hours == fed.idle_gpu_hours == pytest.approx(0.25, rel=0.05)
    assert fed.idle_cost_low < fed.idle_cost == pytest.approx(3 * fed.idle_gpu_hours)


def test_padding_to_pages_is_not_scaled_with_the_samples():
    run = tables(ffcv := row("ffcv", 100, full_samples=1_000_000))
    run.ingestion[0].source_bytes, run.ingestion[0].bytes = 31e6, 6 * 2**23
    assert conversion_cost(ffcv, run).copy_bytes == pytest.approx(31e9, rel=0.01)


def test_steps_are_apart_and_priced_at_the_full_size():
    stock = row("pytorch", 100, workers=1), row("pytorch", 200)
    found = answer(*stock, row("pytorch", 400, "tuned"), row("ffcv", 800))
    steps = found.steps()
    assert [each.name for each in steps] == [
        "Stock PyTorch",
        "New settings",
        "Same files",
        "Conversion",
    ]
    assert [each.lead.ratio.value for each in steps[1:]] == pytest.approx([2, 2, 2])
    assert [each.cost.idle for each in steps] == pytest.approx([27, 12, 4.5, 0.75], rel=0.03)
    assert found.conversion() == (  # 78 EUR, at 3.73 an epoch
        "Converting for ffcv takes 2.0 h (6 EUR if a GPU waits), and its copy of 3.87 TB costs "
        "72 EUR a month. The work and a month of the copy are paid for by epoch 21."
    )


def test_neither_a_weak_shuffle_nor_too_much_memory_is_advised():
    weak, large = row("serial", 900, weak_shuffle=True), row("large", 990, over_memory_cap=True)
    found = answer(row("pytorch", 100), weak, large)
    assert found.choice.loader == "pytorch"
    assert list(found.remarks()) == ["serial was faster, but hardly shuffles."]


def test_one_round_counts_for_a_wide_lead_and_asks_for_more():
    found = answer(loader_row(100, loader="pytorch"), loader_row(900, loader="ffcv"))
    assert found.choice.loader == "ffcv"
    assert "at 9.00 times the rate (in one round)" in found.gain()
    assert found.standing().startswith("This rests on 1 round.")


@pytest.mark.parametrize(("last", "advised"), [(0, 300), (90, 300), (300, 600)])
def test_the_advised_budget_is_over_the_last_since_only_a_change_gives_more_rounds(last, advised):
    run = tables(loader_row(100, loader="pytorch"), loader_row(900, loader="ffcv"))
    run.budgets_s = {"e": last}
    assert f"`--config budget_s={advised}`" in advice(run).first.standing()


def test_a_lead_that_is_not_settled_has_its_ratio_and_its_option_and_is_no_tie():
    rates = {"pytorch": (100, 100, 100, 100), "ffcv": (105, 113, 107, 112)}
    found = answer(*(loader_row(*r, loader=n, format=n) for n, r in rates.items()))
    assert Comparison([each.entry.rates for each in found.rows]).ratio(0, 1).low > 1
    assert found.choice.loader == "pytorch"
    assert found.gain() == (
        "The fastest rival (ffcv) gave 1.09 times the rate of the choice (1.03 to 1.16), "
        "which is not settled."
    )
    assert "`--config budget_s=300`" in found.standing()
    assert "Tied" not in found.standing()


def test_a_loader_that_had_no_rival_is_no_second_answer():
    rows = row("pytorch", 100), row("ffcv", 300, access="copy")
    assert "ffcv" not in answer_text(tables(*rows))


def test_every_built_in_transform_and_experiment_is_known_to_the_titles():
    assert set(wording.TRANSFORMS) == {t for each in all_media() for t in each.transforms}
    built_in = yaml.safe_load((ROOT / "config/config.yaml").read_text())["experiments"]
    assert set(wording.BUILT_IN_EXPERIMENTS) == set(built_in)
    title = wording.contest_title(loader_row(dataset="data", experiment="first-look"))
    assert title == "Your data, from the local disk, with random crops and flips"


def test_only_an_answer_that_differs_gets_a_line_however_large_the_run():
    rates = {f"s{n}": 300 if n % 2 else 50 for n in range(40)}
    rows = [
        row(loader, rate + n if n else 100, storage=storage, synthetic=True)
        for storage, rate in rates.items()
        for n, loader in enumerate(["pytorch", *(f"l{k}" for k in range(12))])
    ]
    rows += [loader_row(status="failed", reason=str(n)) for n in range(30)]
    found = advice(run := tables(*rows))
    assert (len(found.agreeing), len(found.differing)) == (19, 20)
    assert len(answer_text(run).splitlines()) <= 28


def test_decoding_on_a_gpu_is_not_recommended_until_a_model_has_competed_with_it():
    on_gpu = row("pytorch", 400, "gpu")
    assert answer(row("pytorch", 200, "tuned"), on_gpu).choice is on_gpu
    on_gpu.entry.is_untried_on_gpu = True
    found = answer(row("pytorch", 200, "tuned"), on_gpu)
    assert found.choice.recipe == "tuned"
    assert "Set `consumer` to a model" in next(found.remarks())


def test_no_step_claims_a_gain_over_a_stock_pytorch_that_only_waited():
    def gains(busy_share):
        found = answer(row("pytorch", 100, busy_share=busy_share), row("pytorch", 300, "tuned"))
        return [step.lead and step.lead.outcome for step in found.steps()]

    assert (gains(0.9), gains(0.1)) == ([None, "ahead"], [None, None])


def test_shrunk_data_is_ranked_apart_and_its_gain_comes_with_its_cost():
    cost = {"shrunk_bytes_share": 0.26, "shrunk_pixel_error": 4.2, "enlarged_share": 0.8}
    shrunk = row("pytorch", 600, "tuned", short_side=256, original_enlarged_share=0.3, **cost)
    text = answer_text(tables(shrunk, row("pytorch", 100), row("pytorch", 200, "tuned")))
    assert shrunk.rank == 1
    assert "Use tuned pytorch with 2 workers and batches of 64, for 201 samples/s." in text
    assert "ahead of the choice for the originals, at 3.00 times the rate (3.00 to 3.00)" in text
    assert "ahead of stock PyTorch on them, at 6.00 times" in text
    assert "26% of the bytes, and its pixels are off by 4.2 levels of 255. 80% of its" in text


def test_every_bottleneck_that_the_column_names_has_its_remedy():
    for name in columns_of(RatedLoader)["bottleneck"].meaning.split("`")[1::2]:
        found = answer(row("pytorch", 100, bottleneck=name))
        assert name.split()[0] in " ".join(found.remarks())
