"""How the budget of further rounds is spent, on a fake clock."""

from types import SimpleNamespace

import pytest

from loaderbench.harness.trial import further_rounds
from loaderbench.harness.trial.further_rounds import Round, play_until_settled

ROUND_S = 10


class Contest:
    """It is its own only player, and is settled after so many rounds."""

    def __init__(self, needed):
        self.needed, self.played = needed, 0
        self.records = {"first": SimpleNamespace(spec=SimpleNamespace(repetition=1))}

    def everyone(self):
        return [self]

    def next_round(self):
        left = self.needed - self.played
        return Round([self] if left else [], ROUND_S, left * ROUND_S)


@pytest.mark.parametrize(
    ("needed", "budget_s", "played"),
    [
        ([2, 3], 100, [2, 3]),
        ([99, 99, 99], 120, [8, 2, 2]),  # the first gives the recommendation
        ([1, 99], 120, [1, 11]),
        ([13], 120, [13]),  # overtime settles it
        ([18, 99], 240, [18, 6]),
        ([19], 120, [12]),  # overtime would not
        ([1], 4, [0]),
    ],
)
def test_the_rounds_that_a_budget_gives(monkeypatch, needed, budget_s, played):
    contests = [Contest(each) for each in needed]

    def play(players, _number, _limits):
        players[0].played += 1

    clock = SimpleNamespace(monotonic=lambda: ROUND_S * sum(each.played for each in contests))
    monkeypatch.setattr(further_rounds, "time", clock)
    monkeypatch.setattr(further_rounds, "play_round", play)
    play_until_settled(contests, budget_s, None)
    assert [each.played for each in contests] == played
