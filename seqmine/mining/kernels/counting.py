"""A shortcut for frequency mining with one item a step and no gap limit.

Only a pattern's leftmost match matters then, and an item can follow it exactly if the item's last view is later. So
a sequence is read as its distinct items, latest first, and nothing is ever copied. An occurrence is `at` the first
of its sequence's holdings.
"""

import numpy as np

from seqmine.mining.kernels import kernel, part
from seqmine.mining.kernels.records import Record
from seqmine.sequences import Array


@kernel
def list_holdings(views: Array, starts: Array, place_of: Array, holdings: Array, steps: Array) -> None:
    """Turn each sequence's views into holdings, followed by a blank one, and each holding's steps, latest first."""
    size = free = 0
    for sequence in range(len(starts)):
        start, first = starts[sequence], size
        for at in range(start.end - 1, start.at, -1):
            view = views[at]
            if view.last:
                holding, place_of[view.item] = holdings[size], size
                holding.item, holding.last, holding.copies, holding.worth = view.item, view.step, view.last, view.worth
                holding.steps = 0
                size += 1
            holdings[place_of[view.item]].steps += 1
        holdings[size].last, holdings[size].steps = -1, 0
        size += 1
        for index in range(first, size):
            free += holdings[index].steps
            holdings[index].steps = free
        for at in range(start.at + 1, start.end):
            holding = holdings[place_of[views[at].item]]
            holding.steps -= 1
            steps[holding.steps] = views[at].step
        start.at = first


@part
def count_later(node: Record, holdings: Array, occurrences: Array, tallies: Array, items: Array) -> tuple[int, int]:
    """Tally each item that can follow the pattern. The tallies are the children's exact figures."""
    tallied = span = 0
    for index in range(node.first, node.stop):
        at, step = np.uint64(occurrences[index].at), occurrences[index].step
        while holdings[at].last > step:
            holding = holdings[at]
            tally = tallies[holding.item]
            items[np.uint64(tallied)] = holding.item
            tallied += tally.count == 0
            tally.count += holding.copies
            tally.size += 1
            tally.bound += holding.worth
            at += np.uint64(1)
        span += np.int64(at) - occurrences[index].at
    return tallied, span


@part
def score_from_tallies(kept: int, items: Array, tallies: Array, slots: Array) -> None:
    for index in range(kept):
        tally, slot = tallies[items[index]], slots[2 * items[index]]
        slot.count, slot.measure, slot.peak, slot.size = tally.count, tally.bound, tally.bound, tally.size


@part
def hand_down_leftmost(
    node: Record, holdings: Array, steps: Array, source: Array, tallies: Array, slots: Array, target: Array
) -> None:
    """Give each child that will be grown its leftmost matches, leaving out those that nothing can follow."""
    for index in range(node.first, node.stop):
        first, step = source[index].at, source[index].step
        at, final_step = np.uint64(first), holdings[first].last
        while holdings[at].last > step:
            holding = holdings[at]
            at += np.uint64(1)
            if tallies[holding.item].count and slots[2 * holding.item].cursor >= 0:
                place, left, slot = holding.steps, holdings[at].steps - holding.steps, slots[2 * holding.item]
                leftmost = holding.last
                while left > 1:
                    half = left >> 1
                    middle = steps[np.uint64(place + half)]
                    leftmost = middle if middle > step else leftmost
                    place += half * (middle > step)
                    left -= half
                occurrence = target[np.uint64(slot.cursor)]
                occurrence.at, occurrence.step = first, leftmost
                slot.cursor += leftmost < final_step
