"""One suite for every medium: what it states, and that its parts bear that out."""

import subprocess
import sys
from inspect import signature

import pytest

from loaderbench import RUNTIME
from loaderbench.model.locations import SCRIPTS
from loaderbench.workloads import parts
from loaderbench.workloads.contract import Usable
from loaderbench.workloads.medium import Capability, Medium, all_media
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.processing import TransformSpec
from prepared import Prepared

PARTS = {
    Capability.AUDIT: ("audit", "markers"),
    Capability.PAIRS: ("pairing",),
    Capability.PIXEL_SURVEY: ("pixel_survey",),
    Capability.REENCODING: ("reencoding",),
    Capability.SEGMENTS: ("segments",),
    Capability.SHRINKING: ("shrinking",),
}
ON_BYTES = {Capability.DECODING_ALONE: "decode_whole", Capability.RAW_ARRAYS: "raw_array"}


@pytest.fixture(scope="module", params=all_media(), ids=lambda medium: medium.name)
def medium(request):
    return request.param


@pytest.fixture(scope="module")
def dataset(medium):
    return Prepared(generator=next(iter(medium.generators)), samples=2)


def offers(call):
    try:
        call()
    except (NotImplementedError, ModuleNotFoundError):
        return False
    return True


def test_it_has_the_parts_of_the_capabilities_that_it_states(medium, dataset):
    for capability, names in PARTS.items():
        assert {offers(getattr(medium, name)) for name in names} == {medium.can(capability)}
    for capability, name in ON_BYTES.items():
        method = getattr(medium, name)
        assert offers(lambda m=method: m(dataset.images[0], Decoding())) == medium.can(capability)
    is_audited = f"{medium.name}-markers" in medium.generators and medium.marker_count > 0
    assert is_audited == medium.can(Capability.AUDIT)
    assert bool(medium.suffixes) != (medium.can(Capability.DOCUMENTS) or bool(medium.reads))


def test_each_part_takes_the_calls_of_its_protocol(medium):
    for name, method in vars(Medium).items():
        protocol = getattr(method, "__annotations__", {}).get("return")
        if getattr(protocol, "__module__", "") == parts.__name__ and offers(getattr(medium, name)):
            for call, wanted in vars(protocol).items():
                if not call.startswith("_"):
                    arguments = [None] * (len(signature(wanted).parameters) - 1)
                    assert signature(getattr(getattr(medium, name)(), call)).bind(*arguments)


def test_its_samples_are_measured_in_its_own_terms_and_can_be_shown(medium, dataset):
    extent = dataset.manifest["mean_extent"]
    assert list(extent) == list(medium.extent_names)
    steps = medium.transforms[medium.default_transform]
    assert medium.units_of([round(each) for each in extent.values()], steps) > 0
    assert any(medium.display().shown(dataset.images[0], Decoding()))


def test_a_file_keeps_its_bytes_and_a_cut_off_one_is_unusable(medium, dataset):
    if medium.can(Capability.DOCUMENTS):
        pytest.skip("its samples are no files")
    file, prepare = dataset.images[0], medium.preparation().prepare
    assert prepare(file, "labels", True, None).encoded is None
    assert not isinstance(prepare(file[:40], "labels", True, None), Usable)


def test_its_transforms_are_sound_and_have_a_form_for_validation(medium):
    for name, steps in medium.transforms.items():
        assert medium.processing.steps(TransformSpec(name)) == steps
        assert medium.transform_fault(steps) is None
        fixed = medium.processing.steps(TransformSpec(name), train=False)
        assert not any(type(step).__name__.startswith("Random") for step in fixed)
    assert medium.sample_bytes(medium.transforms[medium.default_transform]) > 0


def test_no_two_media_share_a_suffix_a_generator_or_a_transform():
    for kind in ("suffixes", "generators", "transforms"):
        names = [name for medium in all_media() for name in getattr(medium, kind)]
        assert len(names) == len(set(names))


def test_planning_can_ask_every_medium_without_any_library():
    code = "from loaderbench.workloads.medium import all_media; print(len(all_media()))"
    assert int(subprocess.check_output([sys.executable, "-Sc", code], cwd=SCRIPTS)) >= 6


def test_the_runtime_brings_turbojpeg_xxhash_and_no_other_package(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path]
    subprocess.check_call([*pip, RUNTIME.parent])
    installed = {each.name.partition("-")[0] for each in tmp_path.glob("*.dist-info")}
    assert installed == {RUNTIME.name, "turbojpeg", "xxhash"}
    code = "from loaderbench_runtime.spec import LoadSpec"
    subprocess.check_call([sys.executable, "-Sc", code], cwd=tmp_path, env={})
