import subprocess
import sys
from contextlib import nullcontext
from itertools import product
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from images import class_files, write_files
from loaderbench.errors import UserError
from loaderbench.workflow.plan.catalogue import read_yaml
from loaderbench.workflow.plan.combinations import combinations
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.jobs import Jobs
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workflow.plan.presets import config_schema
from runs import ROOT


def load(config, base=ROOT):
    return load_config(config, [base])


def mine(**settings):
    return {"experiments": {"mine": {"datasets": ["random"], **settings}}}


def on_storage(**settings):
    return mine(storages=["far"]) | {"storages": {"far": settings}}


def on_consumer(**settings):
    return mine(consumer="gpu") | {"consumers": {"gpu": settings}}


@pytest.mark.parametrize("preset", sorted(ROOT.glob("config/presets/*.yaml")), ids=lambda p: p.stem)
def test_a_preset_is_a_valid_config_and_gives_way_to_the_user(preset):
    config = load({"preset": preset.stem, "stall_s": 7})
    assert config.experiments == load(read_yaml(preset)).experiments
    assert config.limits.stall_s == 7
    assert not config.experiments.keys() & {"loading", "training", "ingestion"}


def test_scale_shrinks_samples_grids_and_cut_offs_but_not_to_nothing():
    sizes = []
    for scale in (1, 0.5, 0.0001):
        config = load({"preset": "overview-single", "scale": scale})
        load_only = config.experiments["overview-load"].values
        shrunk = [load_only[key] for key in ("workers", "batch_size", "max_batches")]
        sizes.append((config.datasets["random"].samples, *shrunk))
    assert sizes == [
        (50000, [2, 1, 0], [16, 64, 128], [10]),
        (25000, [2, 1], [16, 64], [5]),
        (64, [2], [16], [2]),
    ]


def test_the_local_disk_is_never_copied_from():
    planned = combinations(load(mine(loaders="ffcv", storages="local,minio", access="copy,direct")))
    ways = [(each.storage, each.access) for each in planned]
    assert ways == [("local", "direct"), ("minio", "copy"), ("minio", "direct")]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"experiment": {}}, "experiment: unknown key. Did you mean 'experiments'"),
        (mine(transform="trian"), "mine.transform: 'trian' is unknown. Did you mean 'train'"),
        (mine(loaders=["PyTorch"]), "mine.loaders: 'PyTorch' is unknown. Did you mean 'pytorch'"),
        (mine(storages=["mino"]), "mine.storages: 'mino' is unknown. Did you mean 'minio'"),
        (mine(datasets=["randm"]), "mine.datasets: 'randm' is unknown. Did you mean 'random'"),
        (mine(modes=["raw"]), "mine.modes: this key is for experiments with study: ingestion"),
        (
            mine(study="ingestion", formats=["zar"]),
            "formats: 'zar' is unknown. Did you mean 'zarr'",
        ),
        ({"preset": "latncy"}, "preset: 'latncy' is unknown. Did you mean 'latency'"),
        (on_storage(), "storages.far: give exactly one of"),
        (on_storage(emulate={"rtt_ms": 5}), "far.emulate: the key 'bandwidth_mb_s' is missing"),
        (on_storage(path="nowhere"), "storages.far.path: 'nowhere' does not exist"),
        (on_storage(s3="bucket"), "storages.far.s3: 'bucket' is not valid"),
        (on_storage(s3="s3://lab", endpoint="https://me:pw@127.0.0.1"), "'https://...@127.0.0.1'"),
        (mine(consumer="resnet"), "mine.consumer: 'resnet' is unknown. Did you mean 'resnet"),
        (on_consumer(step_s=0.1), "consumers.gpu: 'step_s' needs the 'batch_size'"),
        (on_consumer(step_s=0.1, model="clip"), "consumers.gpu: give exactly one of"),
        (on_consumer(model="resnet18", width=64), "gpu.width: this key is not for resnet18"),
        (on_consumer(model="clip", width=100), "gpu.width: 100 is not a multiple of 64"),
        (mine(nodes=2, ranks=2), "mine.nodes: 2 nodes need a command"),
        (mine(nodes=2, ranks=3) | {"cluster": {"commands": "x"}}, "3 cannot be split evenly"),
        (mine(knobs={"prefech": 1}), "mine.knobs: 'prefech' is unknown. Did you mean 'prefetch'"),
        (mine(finalists=9), "mine.finalists: this key is for experiments with study: tuning"),
        (mine(study="tuning", ranks=2), "mine.ranks: the tuner runs whole epochs in one rank"),
        ({"accelerator": "resnet18"}, "accelerator: 'resnet18' is unknown"),
        (mine(workers=[-1]), "mine.workers: -1 is too small"),
        (mine(workers=[1, 1]), "mine.workers: '1' is there twice"),
        (mine(loaders=[]), "mine.loaders: must not be empty"),
        (mine(epochs="two"), "mine.epochs: expected a whole number, found 'two'"),
        (mine(epochs=True), "mine.epochs: expected a whole number"),
        (mine(epochs=2.5), "mine.epochs: expected a whole number"),
        ({"timeout_s": float("nan")}, "timeout_s: expected a number"),
        ({"experiments": {"mine": None}}, "experiments.mine: expected a mapping"),
        ({"experiments": {"mine": {}}}, "the key 'datasets' is missing"),
        ({"run": ["loding"]}, "run: 'loding' is unknown. Did you mean 'loading'"),
        ({"datasets": {"../x": {}}}, "'../x' is not valid"),
        ({"data": "scirpts"}, "data: 'scirpts' does not exist. Did you mean '.*/scripts'"),
        (mine(workers=[*range(1000)], batch_size=[1, 2], repetitions=250), "has 3,000,000 trials"),
        ({"data": "rules"}, "data: .* holds no images"),
    ],
)
def test_a_fault_names_its_key_and_the_nearest_valid_value(config, message):
    with pytest.raises(UserError, match=message):
        load(config)


@pytest.mark.parametrize(
    ("config", "notice"),
    [
        ({"experiments": {"training": {}}}, "the whole default study runs. To run yours alone"),
        ({"experiments": {"training": {}, **mine()["experiments"]}}, "it is not run"),
        ({"experiments": {"training": {}}, "run": "training"}, "merged over ours. Rename it"),
        ({"experiments": {"tune": {}}, "run": "tune"}, None),
        (mine(), None),
    ],
)
def test_an_experiment_with_a_built_in_name_gets_a_notice(config, notice):
    assert [notice in each for each in load(config).notices] == [True] * bool(notice)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a: 1\nb: 2\n'a': 3", 3),
        ('{"a": [{"b": 1,\n"b": 2}]}', 2),
        ("a: &x {b: 1}\nc: {<<: *x, <<: *x, b: 2}\nd: {b: 3}", None),
    ],
)
def test_a_repeated_key_is_refused_at_any_depth(tmp_path, text, line):
    (path := tmp_path / "config.yaml").write_text(text)
    with pytest.raises(UserError, match=f"line {line}: the key") if line else nullcontext():
        assert "a" in read_yaml(path)


def test_only_datasets_is_required_and_new_experiments_replace_the_default_run():
    config = load(mine())
    assert list(config.experiments) == ["mine"]
    assert len(list(combinations(config))) == 6


def test_an_experiment_that_is_not_run_may_name_a_missing_folder():
    config = mine() | {"datasets": {"far": {"source": "/no/such/folder"}}, "run": ["mine"]}
    config["experiments"]["later"] = {"datasets": ["far"]}
    assert list(load(config).datasets) == ["random"]


def test_values_from_the_command_line_mean_what_they_say():
    typed = load(
        mine(
            workers=["1", "2"],
            batch_size="32",
            loaders="ffcv, pytorch",
            epochs="3",
            references="False",
        )
    )
    meant = load(
        mine(
            workers=[1, 2], batch_size=[32], loaders=["ffcv", "pytorch"], epochs=3, references=False
        )
    )
    assert typed.experiments == meant.experiments


def test_data_takes_the_place_of_every_dataset(tmp_path):
    write_files(tmp_path / "2024", class_files(3))
    config = load({"data": 2024}, tmp_path)
    assert list(config.datasets) == ["data"]
    assert config.datasets["data"].source == str(tmp_path / "2024")


def test_real_data_takes_its_stand_in_s_place_under_its_own_name(tmp_path):
    config = load({"ffhq": str(write_files(tmp_path, class_files(3)))})
    assert config.experiments["ingestion"].values["dataset"] == ["ffhq"]
    assert config.datasets["ffhq"].samples == load({}).datasets["ffhq-like"].samples
    assert not config.datasets["ffhq"].generator


def test_a_knob_reaches_only_the_recipes_that_declare_it():
    config = load(mine(loaders="pytorch,squirrel", recipes="stock,tuned", knobs={"readers": 2}))
    assert [each.knobs for each in combinations(config)] == [
        {},
        {"prefetch": 2},
        {},
        {"prefetch": 2, "readers": 2},
    ]


def test_the_tuner_searches_batch_sizes_unless_the_user_fixes_one():
    assert len(load({"run": "tune"}).experiments["tune"].values["batch_size"]) > 1
    fixed = load({"run": "tune", "defaults": {"batch_size": 96}})
    assert fixed.experiments["tune"].values["batch_size"] == [96]


def test_repetitions_are_interleaved():
    plan = Plan(load(mine()))
    jobs = [
        SimpleNamespace(trial=each.folder, repetition=str(number))
        for each in combinations(plan.config)
        for number in (1, 2, 3)
    ]
    jobs.sort(key=Jobs(plan).priority, reverse=True)
    assert [job.repetition for job in jobs] == ["1"] * 6 + ["2"] * 6 + ["3"] * 6
    assert [job.trial for job in jobs[:6]] != [job.trial for job in jobs[6:12]]


def schema_keys(schema):
    for key, child in schema.get("properties", {}).items():
        yield key
        yield from schema_keys(child)
    if isinstance(schema.get("additionalProperties"), dict):
        yield from schema_keys(schema["additionalProperties"])


KEYS = sorted(set(schema_keys(config_schema())))


def test_the_defaults_obey_the_schema_and_every_key_is_documented():
    copied = load(read_yaml(ROOT / "config" / "config.yaml"))
    assert copied.experiments.keys() == load({}).experiments.keys()
    manual = (ROOT / "config" / "README.md").read_text()
    assert [key for key in KEYS if f"`{key}`" not in manual] == []


ANY_VALUE = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("ab1, \0é", max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.sampled_from(KEYS), ANY_VALUE, st.sampled_from([None, "datasets", "experiments"]))
def test_any_config_is_accepted_or_refused_in_one_line(key, value, section):
    try:
        planned = Jobs(Plan(load({section: {"random": {key: value}}} if section else {key: value})))
    except UserError as error:
        planned = str(error)
    assert planned.records if isinstance(planned, Jobs) else "\n" not in planned


def test_planning_imports_no_slow_library():
    program = (
        "import sys, types; from loaderbench.workflow.hooks import Run;"
        "Run({}, types.SimpleNamespace(is_main_process=True, configfiles=[]));"
        "print(*{name.split('.')[0] for name in sys.modules})"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", program], cwd=ROOT / "scripts", text=True
    )
    assert not {"numpy", "PIL", "pandas", "torch", "boto3", "rattler"} & set(loaded.split())


def planned(config):
    return [(row.loader, row.recipe, row.workers) for row in Plan(load(config)).rows]


def test_a_recipe_may_be_for_one_loader():
    config = mine(loaders=["pytorch", "ffcv"], recipes=["pytorch/stock", "tuned", "ffcv/tuned"])
    assert planned(config) == [
        ("pytorch", "stock", 2),
        ("pytorch", "tuned", 2),
        ("ffcv", "tuned", 2),
    ]


def test_the_default_study_follows_the_cores_and_yields_to_the_users_defaults(monkeypatch):
    monkeypatch.setenv("LOADERBENCH_CORES", "8")
    assert {workers for _loader, _recipe, workers in planned({})} == {8}
    assert load({}).datasets["imagenet-like"].samples == 3072
    own = {"defaults": {"workers": [1], "loaders": ["hub"], "recipes": ["stock"], "repetitions": 2}}
    assert set(planned(own)) == {("hub", "stock", 1)}
    assert Plan(load(own)).rounds == {}


def test_the_default_study_has_the_six_stock_and_tuned_on_both_storages_and_feeding():
    plan = Plan(load({}))
    ran = [row for row in plan.rows if row.trials]
    six = ["pytorch", "ffcv", "webdataset", "deeplake3", "deeplake4", "squirrel"]
    for loader, storage in product(six, ["local", "minio"]):
        rows = [row for row in ran if (row.loader, row.storage) == (loader, storage)]
        datasets = ["imagenet-like", "random"] if storage == "local" else ["imagenet-like"]
        assert {
            (r.dataset, r.recipe) for r in rows if r.consumer == "none" and r.recipe != "faster"
        } == set(product(datasets, ["stock", "tuned"]))
        assert {"stock", "tuned"} <= {r.recipe for r in rows if r.consumer == "emulated-a100"}
        assert ("faster" in {row.recipe for row in rows}) == (loader == "pytorch")
        copies = (loader, storage) == ("ffcv", "minio")
        assert {row.access for row in rows} == {"copy" if copies else "direct"}
    assert {each.format for each in plan.writes} == {*map(plan.format_of, ran), "zarr"}
    assert {each.dataset for each in plan.writes} == {"ffhq-like"}


def test_a_way_may_be_for_one_loader_and_the_local_disk_still_has_one_row_for_each():
    lists = {"loaders": ["pytorch", "ffcv"], "storages": ["local", "minio"]}
    rows = Plan(load(mine(access=["ffcv/copy", "direct"], **lists))).rows
    assert sorted((row.storage, row.loader, row.access) for row in rows) == [
        ("local", "ffcv", "direct"),
        ("local", "pytorch", "direct"),
        ("minio", "ffcv", "copy"),
        ("minio", "pytorch", "direct"),
    ]
    with pytest.raises(UserError, match="access: 'fcv/copy' is unknown"):
        load(mine(access=["fcv/copy"]))


def test_an_experiment_s_key_at_the_top_level_wins_in_every_experiment_that_takes_it():
    config = load({"budget_s": "300", "workers": "4,8"})
    assert [each.budget_s for each in config.experiments.values()][1:] == [300] * 3
    assert config.experiments["training"].values["workers"] == [4, 8]
    assert config.notices == []
    assert load(mine(budget_s=5) | {"budget_s": 7}).experiments["mine"].budget_s == 7
    with pytest.raises(UserError, match="finalists: this key is for experiments with study: tun"):
        load({"finalists": 2})


def test_a_first_look_needs_one_env():
    jobs = Jobs(Plan(load({"run": ["first-look"]})))
    assert [name for name in ("harness", "report", "pytorch") if jobs.conda(name)] == ["pytorch"]
