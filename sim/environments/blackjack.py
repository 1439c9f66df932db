"""Blackjack from an endless deck, with the dealer's play summed out exactly."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from learners.model import Model, Start

ACE = 1
CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(ACE, 11)}
DEALER_STICKS, PLAYER_CHOOSES, BEST = 17, 12, 21


class Hand(NamedTuple):
    total: int = 0
    has_usable_ace: bool = False

    def plus(self, card: int) -> "Hand":
        lowest = self.total - 10 * self.has_usable_ace + card
        is_usable = (self.has_usable_ace or card == ACE) and lowest + 10 <= BEST
        return Hand(lowest + 10 * is_usable, is_usable)


def blackjack(start: Start | None = None) -> Model:
    """Hit or stick against a dealer who sticks on 17 (Sutton and Barto, example 5.1).

    The state "13,2,ace" is a total of 13 with a usable ace against a 2; "20,A,no-ace" is 20 without one against an ace.
    A natural counts as any other 21. Episodes start from a deal, from `start`, or with "any" from all states alike.
    """
    hands = [Hand(total, ace) for ace in (False, True) for total in range(PLAYER_CHOOSES, BEST + 1)]
    rows = [row for hand in hands for shown in CARDS for row in _outcomes(hand, shown)]
    if start == "any":
        start = [_label(hand, shown) for hand in hands for shown in CARDS]
    elif start is None:
        dealt = _drawn_to(PLAYER_CHOOSES, Hand())
        start = {_label(hand, shown): chance * CARDS[shown] for hand, chance in dealt.items() for shown in CARDS}
    return Model.from_rows(rows, start)


def _label(hand: Hand, shown: int) -> str:
    return f"{hand.total},{'A' if shown == ACE else shown},{'ace' if hand.has_usable_ace else 'no-ace'}"


def _outcomes(hand: Hand, shown: int) -> Iterator[tuple[str, str, str, float, float, bool]]:
    here = _label(hand, shown)
    for dealer, chance in _drawn_to(DEALER_STICKS, Hand().plus(shown)).items():
        lead = 1 if dealer.total > BEST else hand.total - dealer.total
        yield here, "stick", here, chance, (lead > 0) - (lead < 0), True
    for card, chance in CARDS.items():
        if (after := hand.plus(card)).total > BEST:
            yield here, "hit", here, chance, -1, True
        else:
            yield here, "hit", _label(after, shown), chance, 0, False


@cache
def _drawn_to(enough: int, hand: Hand) -> dict[Hand, float]:
    """Return the chance of each hand that drawing until the total is `enough` can end with."""
    if hand.total >= enough:
        return {hand: 1.0}
    ends: dict[Hand, float] = defaultdict(float)
    for card, chance in CARDS.items():
        for end, onward in _drawn_to(enough, hand.plus(card)).items():
            ends[end] += chance * onward
    return ends
