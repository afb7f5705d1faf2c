"""How the budget of further rounds is spent, on a fake clock."""

from types import SimpleNamespace

import pytest

from loaderbench.harness.trial import further_rounds
from loaderbench.harness.trial.further_rounds import Round, play_until_settled

ROUND_S = 10


class Contest:
    """It is its own only player, and is settled after so many rounds, its gain after 13 at most."""

    def __init__(self, needed):
        self.needed, self.played = needed, 0
        self.records = {"first": SimpleNamespace(spec=SimpleNamespace(repetition=1))}

    def everyone(self):
        return [self]

    def next_round(self, is_overtime):
        needed = min(self.needed, 13) if is_overtime else self.needed
        return Round([self] if self.played < needed else [], ROUND_S)


@pytest.mark.parametrize(
    ("needed", "budget_s", "played"),
    [
        ([2, 3], 100, [2, 3]),
        ([99, 99, 99], 120, [13, 3, 2]),  # the first gives the recommendation
        ([1, 99], 120, [1, 13]),
        ([13], 120, [13]),  # overtime settles it
        ([18, 99], 240, [18, 12]),
        ([19], 120, [13]),  # overtime is for the gain alone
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
