import pytest

from loaderbench.analysis.limits import add_cores_to_feed, add_limits

MANIFEST = {"samples": 100, "bytes": 1000}
HERE = {"host": {"hardware_id": "a"}}
READ = HERE | {"cold_samples_per_s": 300, "warm_samples_per_s": 5000}
DECODES = [HERE | {"samples_per_s": 1000}, {"host": {"hardware_id": "b"}, "samples_per_s": 9}]
ROW = {"hardware": "a", "nodes": 1, "ranks": 1, "samples": 100, "access": "direct"}
ROW |= {"bytes_per_epoch": None, "disk_read_bytes_per_epoch": 0, "samples_per_s": 270}


@pytest.mark.parametrize(
    ("changes", "share", "bottleneck"),
    [
        ({}, 0.27, "loader overhead"),
        ({"samples_per_s": 900}, 0.9, "decoding"),
        ({"disk_read_bytes_per_epoch": 1000}, 0.9, "storage"),
        ({"disk_read_bytes_per_epoch": 1000, "bytes_per_epoch": 0}, 0.27, "loader overhead"),
        ({"consumer_alone_per_s": 270}, 1, "accelerator"),
        ({"nodes": 2}, 0.135, "loader overhead"),
        ({"hardware": "c"}, None, None),
    ],
)
def test_the_limit_is_the_lowest_arm_that_the_row_met(changes, share, bottleneck):
    row = ROW | changes
    add_limits(row, READ, DECODES, MANIFEST)
    assert (row.get("share_of_limit"), row.get("bottleneck")) == (pytest.approx(share), bottleneck)


@pytest.mark.parametrize(
    ("changes", "cores"),
    [
        ({"consumer": "none", "ranks": 2}, 12),
        ({"consumer": "mine", "consumer_alone_per_s": 540}, 3),
        ({"consumer": "resnet18", "consumer_alone_per_s": 8, "device": "cpu"}, None),
    ],
)
def test_cores_to_feed_scale_the_cpu_time_of_a_sample(changes, cores):
    row = ROW | {"cpu_cores": 1.5} | changes
    add_cores_to_feed(row, {"name": "gpu", "batch_size": 540, "step_s": 0.5})
    assert row.get("cores_to_feed") == cores
