"""A lead in words, with its ratio and its error."""

from loaderbench.analysis.verdict.comparison import AHEAD, BEHIND, TIED, Lead
from loaderbench.system.text import number


def _spread(lead: Lead) -> str:
    """The ratio's interval, or its rounds' range where those alone show the lead."""
    _value, low, high = lead.ratio
    if low and high and not (lead.outcome in (AHEAD, BEHIND) and low <= 1 <= high):
        return f"{low:.2f} to {f'{high:.2f}' if high < 100 else number(high)}"
    if not (ratios := lead.by_round)[1:]:
        return "in one round" if ratios else "no interval"
    return f"{min(ratios):.2f} to {max(ratios):.2f} in {len(ratios)} rounds"


def lead_ratio(lead: Lead, of_what: str = "") -> str:
    return f"{lead.ratio.value:.2f} times{of_what} ({_spread(lead)})"


def lead_in_brief(lead: Lead) -> str:
    return f"{lead_ratio(lead)}, {lead.outcome}"


def lead_in_words(subject: str, lead: Lead, other: str) -> str:
    relations = {AHEAD: "ahead of", BEHIND: "behind", TIED: "tied with"}
    if relation := relations.get(lead.outcome):
        return f"{subject} is {relation} {other}, at {lead_ratio(lead, ' the rate')}."
    return f"{subject} gave {lead_ratio(lead, f' the rate of {other}')}, which is not settled."
