import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.formats.contract import SHARD_BYTES, Sample, Samples
from loaderbench.model.protocol import Verdict
from loaderbench.worker.write import prove


class Numbered(Samples):
    raw = False

    def __init__(self, count, total_bytes=1):
        self.count, self.total_bytes = count, total_bytes

    def __len__(self):
        return self.count

    def __getitem__(self, sample_id):
        return Sample(sample_id, bytes([sample_id]), sample_id)


@given(st.integers(1, 10**6), st.integers(1, 10**6))
def test_shards_are_even_bounded_and_cover_every_id_once(count, each):
    shards = Numbered(count, count * each).shards()
    assert [shard.start for shard in shards] == [0, *(shard.stop for shard in shards[:-1])]
    assert shards[-1].stop == count
    sizes = list(map(len, shards))
    assert 0 < min(sizes) >= max(sizes) - 1
    assert min(sizes) * each <= SHARD_BYTES


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ([], "1 samples are not stored"),
        ([Sample(1, b"\1", 1)], "stored twice"),
        ([Sample(2, b"x", 2)], "other bytes"),
        ([Sample(2, b"\2", "2")], "another target"),
    ],
)
def test_reading_back_finds_what_a_writer_got_wrong(last, cause):
    prove(iter(Numbered(3)), Numbered(3))
    with pytest.raises(Verdict, match=cause):
        prove(iter([*Numbered(2), *last]), Numbered(3))
