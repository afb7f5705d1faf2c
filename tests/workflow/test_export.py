"""Every loader's export is run in its env on a converted dataset, alone and on two ranks."""

import json
import re
import shutil
import subprocess
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.newest import newest_python
from expected import expected
from images import class_files, write_files
from loaderbench.commands import main
from loaderbench.harness.export.files import files_of
from loaderbench.harness.process.sandbox import sandbox
from loaderbench.model import paths
from loaderbench.model.environment import Environment
from loaderbench.model.records import read_record
from loaderbench.model.storages import Storage
from loaderbench.model.trials import TrialRecord, TrialSpec
from loaderbench.workflow.plan.catalogue import Catalogue
from rows import filled
from runs import OUR_PACKAGES, ROOT, THOROUGH, Study, has_its_suites

IN_ENV = Path(__file__).with_name("in_env")
LOADERS = Catalogue().loaders
IN_FULL = [name for name in LOADERS if THOROUGH or expected(name).reference]
RECIPES = [(name, "tuned") for name in filter(has_its_suites, LOADERS)]
RECIPES += [(name, "stock") for name in IN_FULL]
TELEMETRY_SWITCH = re.compile("TELEMETRY|TRACK|DOWNLOAD_COUNTS|VERSION_CHECK")


def resumes_on_ranks(loader, recipe):
    return recipe == "tuned" and expected(loader).resumes_on_ranks


def count_for(loader):
    return 42 if expected(loader).drops_the_rest else 41


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    base = tmp_path_factory.mktemp("export")
    for count in (41, 42):
        write_files(base / str(count), class_files(count, mixed_sizes=True))
    config = {
        "datasets": {"some": {"source": str(base / "41"), "samples": 12}},
        "experiments": {"all": {"datasets": ["some"]}},
    }
    made = Study(base / "it's a {folder}", config)
    facts = [each.facts for each in LOADERS.values()]
    targets = {paths.manifest("some"), *(paths.environment(each.env) for each in facts)}
    targets |= {paths.ingested("some", LOADERS[name].facts.format) for name in IN_FULL}
    made.run(*map(str, targets))
    return made


@cache
def converted(base, count, format_name, *options):
    url = base / f"{format_name} @{count}"
    assert (
        main.run(["convert", str(base / str(count)), str(url), "--format", format_name, *options])
        == 0
    )
    return url


def exported(study, loader, recipe, folder, file="loader.py"):
    facts, manifest = LOADERS[loader].facts, paths.manifest("some")
    knobs = {name: values[0] for name, values in facts.knobs_of(recipe).items()}
    settings = {"loader": loader, "recipe": recipe, "transform": "train", "knobs": knobs}
    local = Storage("local", "local")
    spec = filled(TrialSpec, **settings, consumer=None, batch_size=8, plugin=None, storage=local)
    ingested, env = paths.ingested("some", facts.format), paths.environment(facts.env)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(study.folder)
        recorded = read_record(Environment, env)
        record = filled(TrialRecord, spec=spec, samples=12, versions=recorded.versions)
        inputs = paths.TrialInputs(manifest, manifest, env, ingested, ingested)
        write_files(folder, files := files_of(record, inputs, file))
    return recorded, files


def start_methods(loader):
    return ["spawn", "forkserver"] if THOROUGH else ["spawn"] * expected(loader).pickles_its_own_way


@pytest.fixture(scope="module", params=RECIPES, ids="-".join)
def used(request, study, tmp_path_factory):
    (loader, recipe), folder = request.param, tmp_path_factory.mktemp("use")
    facts, (recorded, files) = LOADERS[loader].facts, exported(study, loader, recipe, folder)
    url = converted(study.folder.parent, count_for(loader), facts.format)
    script = IN_ENV / "use_export.py"
    with sandbox(recorded) as box:
        shutil.rmtree(home := Path(box.variables["HOME"]))  # with our settings against telemetry
        home.mkdir()
        variables = {k: v for k, v in box.variables.items() if not TELEMETRY_SWITCH.search(k)}
        command = [recorded.python, "-I", script, folder / "loader.py", url, folder]
        command += ["--resume-ranks"] * resumes_on_ranks(loader, recipe)
        command += ["--in-full"] * (loader in IN_FULL)
        command += start_methods(loader) + ["--own-draws"] * (loader == "spdl")
        subprocess.run(command, env=variables, cwd=folder, check=True, timeout=300)
        asked_hosts, in_home = box.proxy.refused_hosts, list(home.iterdir())
    results = {
        n: json.loads((folder / n).read_text())
        for n in ("alone", "restarted", "damage", "rank0", "rank1")
    }
    return SimpleNamespace(
        loader=loader,
        recipe=recipe,
        folder=folder,
        files=files,
        asked_hosts=asked_hosts,
        in_home=in_home,
        ids=list(range(count_for(loader))),
        labels=[json.loads(line)["target"] for line in (url / "samples.jsonl").open()],
        changed=results["alone"]["changed"],
        ranks=[results.pop(f"rank{n}")["found"] for n in (0, 1)],
        **{name: each["found"] for name, each in results.items()},
    )


def flat(batches):
    return [each for batch in batches for each in batch]


def test_a_build_without_a_dataset_names_the_command_that_makes_one(used):
    if used.loader not in IN_FULL:
        pytest.skip("runs with --thorough")
    assert re.search(r"only 12 of your samples.*convert SOURCE DEST --format", used.alone["bare"])
    assert "an empty url" in used.alone["empty"]


def test_a_zeroed_block_is_an_error_and_no_other_image(used):
    # These formats have checksums of their own, which are read before ours.
    own = {"grain": "hash mismatch", "squirrel": "CRC check failed"}
    assert own.get(used.loader, "is not what was converted") in str(used.damage)


READ_ON_RANKS = """
import os, sys
from torch import distributed
from loader import build

rank = int(not os.fork())
distributed.init_process_group("gloo", f"file://{sys.argv[2]}", rank=rank, world_size=2)
try:
    list(build(sys.argv[1], batch_size=4, workers=0))
except RuntimeError as error:
    os.write(1, f"{error}\\n".encode())
os._exit(0)
"""


def test_a_shard_that_was_copied_over_another_ranks_is_an_error(study, tmp_path):
    recorded, _files = exported(study, "webdataset", "tuned", tmp_path)
    url = shutil.copytree(converted(study.folder.parent, 41, "tar"), tmp_path / "copy")
    shutil.copy(url / "000000.tar", url / "000002.tar")  # which has as many samples
    with sandbox(recorded) as box:
        command = [recorded.python, "-c", READ_ON_RANKS, url, tmp_path / "store"]
        variables = box.variables | {"GLOO_SOCKET_IFNAME": "lo"}
        said = subprocess.check_output(command, env=variables, cwd=tmp_path, text=True, timeout=120)
    assert "Samples came twice" in said


def test_an_epoch_is_the_whole_dataset_in_full_batches(used):
    first, *later = epochs = used.alone["epochs"]
    assert [sorted(flat(each)) for each in epochs] == [used.ids] * len(epochs)
    assert first not in later
    assert ([len(each) for each in first[:-1]], used.alone["len"]) == ([6] * 6, 7)
    assert used.alone["classes"] == ["cat", "dog", "owl"]
    assert used.alone["form"] == "torch.uint8 torch.Size([6, 3, 224, 224]) torch.int64"


def test_a_fresh_process_gives_the_epoch_that_it_is_asked_for(used):
    assert used.restarted["epoch"] == used.alone["epochs"][-1]


def test_a_fresh_process_goes_on_from_a_state_whether_or_not_the_library_has_one(used):
    assert used.restarted["rest"] == used.alone["rest"]
    assert (len(used.alone["rest"]), used.restarted["after the end"]) == (5, [])
    assert "The loaded state is from epoch 2" in used.restarted["other epoch"]
    for rank in used.ranks if resumes_on_ranks(used.loader, used.recipe) else ():
        trained = rank["train"]
        assert trained["rest"] == [[n for n, _label in batch] for batch in trained["batches"][3:]]
        assert "saved with batch_size=5, and this loader has batch_size=4" in trained["other size"]


RESUME_A_STREAM = """
import sys
from loader import build

def ids(batches):
    return [each for batch in batches for each in batch.ids.tolist()]

first, second = (build(sys.argv[1], batch_size=4, workers=0) for _ in range(2))
head = next(batches := first.epoch(0))
second.load_state_dict(first.state_dict())
print(ids(batches) == (rest := ids(second.epoch(0))), len({*ids([head]), *rest}))
"""


def test_a_stream_whose_own_state_loses_its_buffer_still_resumes_whole(study, tmp_path):
    recorded, _files = exported(study, "huggingface", "tuned", tmp_path)
    shards = tmp_path / "shards"
    shards.mkdir()
    for path in converted(study.folder.parent, 41, "tar").glob("*.tar"):
        shutil.copy(path, shards)
    with sandbox(recorded) as box:
        command = [recorded.python, "-c", RESUME_A_STREAM, shards]
        assert subprocess.check_output(command, env=box.variables, cwd=tmp_path) == b"True 41\n"


def test_two_ranks_train_on_equal_shares_with_the_fewest_repeats(used):
    ranks = [each["train"] for each in used.ranks]
    assert [[len(batch) for batch in each["batches"]] for each in ranks] == [[5, 5, 5, 5, 1]] * 2
    assert [each["len"] for each in ranks] == [5, 5]
    pairs = {tuple(pair) for each in ranks for pair in flat(each["batches"])}
    assert sorted(pairs) == list(enumerate(used.labels))


def test_validation_gives_each_sample_once_and_the_same_every_time(used):
    ranks = [each["validate"] for each in used.ranks]
    assert sorted(n for each in ranks for ids, _sum in each["epochs"][0] for n in ids) == used.ids
    for each in ranks:
        assert each["epochs"][0] == each["epochs"][1]
        assert each["len"] == len(each["epochs"][0])


def test_it_loops_as_a_data_loader_does(used):
    if not (loop := used.alone.get("loop")):
        pytest.skip("runs with --thorough")
    assert loop["looped"] == loop["by number"]
    assert loop["looped"][0] != loop["looped"][1] == loop["picked"]
    assert [len(each) for each in loop["picked"]] == [6] * loop["len"] == [6] * (len(used.ids) // 6)
    assert loop["left the draws"]
    if not expected(used.loader).own_operators:
        assert len({width for width, _label in loop["collated"]}) > 1


def test_its_workers_end_when_it_is_dropped_and_can_be_spawned(used):
    assert used.alone["workers left"] == 0
    for method in start_methods(used.loader):
        assert json.loads((used.folder / method).read_text())["found"] == used.ids


def test_tensor_parallel_ranks_get_the_same_batches_or_a_refusal(used):
    one, other = (each["tensor_parallel"] for each in used.ranks)
    if "any_group" in LOADERS[used.loader].facts.keeps:
        assert one == other
        assert sorted(n for ids, _sum in one for n in ids) == used.ids
    else:
        assert "This loader refuses groups" in one


def test_padding_is_marked_and_a_loader_from_before_the_process_group_raises(used):
    if used.loader not in IN_FULL:
        pytest.skip("runs with --thorough")
    ranks = [each["padded"] for each in used.ranks]
    assert [[*map(len, each["real"]), each["len"]] for each in ranks] == [[5, 5, 5, 5, 1, 5]] * 2
    assert sum(flat(flat(each["real"] for each in ranks))) == len(used.ids)
    assert "built before the process group" in used.ranks[0]["early"]


def test_it_reads_the_user_s_files_or_shards_as_they_lie_if_its_library_can(used):
    if LOADERS[used.loader].facts.in_place:
        assert used.alone["in place"] == sorted(used.labels)
    else:
        assert "Make a dataset with: loaderbench convert" in used.alone["in place"]


@pytest.fixture(scope="module", params=["frameworks", *["newest"] * THOROUGH])
def in_frameworks(request, study, tmp_path_factory, env_programs):
    """With a state for any rank, and with one of each rank's own and an exchange of samples."""
    folder = tmp_path_factory.mktemp("frameworks")
    write_files(folder / "23", class_files(23, [f"{n:02}" for n in range(23)]))
    is_newest = request.param == "newest"
    command = [newest_python() if is_newest else env_programs("frameworks") / "python"]
    command += [IN_ENV / "use_in_frameworks.py", ROOT / "docs/switch.md"]
    for loader, url in (
        ("pytorch", folder / "23"),
        ("huggingface", converted(folder, 23, "arrow", "--accept-loss")),
    ):
        exported(study, loader, "tuned", folder, f"{loader}_export.py")
        command += [folder / f"{loader}_export.py", url]
    variables = {"HOME": str(folder), "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    variables |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    return json.loads(subprocess.check_output(command, env=variables, cwd=folder, timeout=500))


@pytest.mark.parametrize("use", ["in_lightning", "in_accelerate", "in_the_trainer"])
def test_a_framework_s_two_ranks_get_each_sample_once_through_a_checkpoint(in_frameworks, use):
    for ranks in in_frameworks:
        whole, resumed = ([each[use][n]["batches"] for each in ranks] for n in (0, 1))
        results = [run["result"] for each in ranks for run in each[use]]
        assert results == [list(range(23)) if use == "in_accelerate" else None] * 4
        epochs = [flat(flat(each[first : first + 4] for each in whole)) for first in (0, 4, 8)]
        assert [(len(each), len(set(each))) for each in epochs] == [(24, 23)] * 3
        assert epochs[0] != epochs[1] != epochs[2]
        assert resumed == [each[6:] for each in whole]
        assert "shared out twice" in ranks[0]["twice"]


def test_it_takes_a_transform_or_says_at_its_top_that_it_cannot(used):
    if expected(used.loader).own_operators:
        assert "no function of a PIL image" in used.alone["own transform"]
        assert "It refuses a function as `transform`" in used.files["loader.py"].split('"""')[1]
    else:
        assert 48 <= used.alone["own transform"] <= 62


def test_it_leaves_the_environment_alone(used):
    assert used.changed == []


def test_it_sends_nothing_or_refuses_until_that_is_accepted(used):
    if LOADERS[used.loader].facts.telemetry:
        assert "allow_telemetry=True" in (used.folder / "refusal").read_text()
    else:
        assert (used.asked_hosts, used.in_home) == (set(), [])


def test_an_epoch_stops_if_another_was_begun_inside_it(used):
    if used.loader not in IN_FULL:
        pytest.skip("runs with --thorough")
    assert "RuntimeError: Epoch 5 cannot go on" in used.alone["nested"]


def test_it_is_short_and_its_modules_are_our_files_as_they_are(used):
    assert len(used.files["loader.py"].splitlines()) < 100
    adapter = f"loaderbench/loaders/{used.loader}.py"
    assert used.files[f"loader_modules/{adapter}"] == (ROOT / "scripts" / adapter).read_text()


def test_two_exports_share_a_process_unless_their_code_differs(study, tmp_path):
    recorded = exported(study, "pytorch", "tuned", tmp_path, "first.py")[0]
    exported(study, "pytorch", "stock", tmp_path, "second.py")
    url = converted(study.folder.parent, 41, "files")
    script = f"import first, second; print(*(len(e.build({str(url)!r})) for e in (first, second)))"
    run = partial(subprocess.run, [recorded.python, "-E", "-c", script], cwd=tmp_path, text=True)
    assert run(capture_output=True).stdout == "6 6\n"
    with (tmp_path / "second_modules/loaderbench_runtime/spec.py").open("a") as file:
        file.write("# of another version\n")
    assert "differs and was imported first" in run(capture_output=True).stderr


def test_its_requirements_pin_the_library_and_leave_torch_free(used):
    pins = used.files["loader_requirements.txt"].splitlines()
    assert "torch  # measured with 2.10.0" in pins
    package = LOADERS[used.loader].facts.package
    assert package == "torch" or any(line.startswith(f"{package}==") for line in pins)


def test_any_holdings_are_evened_out_over_three_ranks(env_programs, tmp_path):
    command = [
        env_programs("pytorch") / "python",
        IN_ENV / "uneven_ranks.py",
        tmp_path / "store",
    ]
    variables = {"PYTHONPATH": OUR_PACKAGES, "GLOO_SOCKET_IFNAME": "lo"}
    assert subprocess.check_output(command, env=variables, text=True, timeout=300).endswith(
        "150 of 150"
    )
