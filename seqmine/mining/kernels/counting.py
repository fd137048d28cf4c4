"""A shortcut for frequency mining with one item a step and no gap limit.

Only a pattern's leftmost match matters then, and an item can follow it exactly if the item's last view is later. So
a sequence is read as its distinct items, latest first, and nothing is ever copied. An occurrence is `at` the first
of its sequence's holdings.
"""

import numpy as np

from seqmine.mining.kernels import kernel, part
from seqmine.mining.kernels.prefetch import fetch_ahead, prefetch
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
    stop = node.stop
    for index in range(node.first, stop):
        fetch_ahead(holdings, occurrences, index, stop)
        first, step = occurrences[np.uint64(index)].at, occurrences[np.uint64(index)].step
        at = np.uint64(first)
        while holdings[at].last > step:
            holding = holdings[at]
            item, tally = holding.item, tallies[holding.item]
            count, size, bound = tally.count + holding.copies, tally.size, tally.bound + holding.worth
            tally.count, tally.size, tally.bound = count, size + 1, bound
            items[np.uint64(tallied)] = item
            tallied += size == 0
            at += np.uint64(1)
        span += np.int64(at) - first
    return tallied, span


@part
def score_from_tallies(kept: int, items: Array, tallies: Array, slots: Array) -> None:
    for index in range(kept):
        tally, slot = tallies[items[index]], slots[2 * items[index]]
        slot.count, slot.measure, slot.peak, slot.size = tally.count, tally.bound, tally.bound, tally.size


@part
def first_after(step: int, steps: Array, start: int, stop: int, last: int) -> int:
    """A binary search among one holding's steps, which run from `last` down."""
    first, left = last, stop - start
    while left > 1:
        half = left >> 1
        middle = steps[np.uint64(start + half)]
        first = middle if middle > step else first
        start += half * (middle > step)
        left -= half
    return first


@part
def hand_down_leftmost(
    node: Record, holdings: Array, steps: Array, source: Array, tallies: Array, slots: Array, target: Array
) -> None:
    """Give each child that will be grown its leftmost matches, leaving out those that no kept item follows."""
    stop, nowhere = node.stop, len(target) - 1
    for index in range(node.first, stop):
        fetch_ahead(holdings, source, index, stop)
        prefetch(steps, holdings[source[np.uint64(min(index + 3, stop - 1))].at].steps)
        at, step = np.int64(source[np.uint64(index)].at), source[np.uint64(index)].step
        while holdings[np.uint64(at)].last > step and not tallies[holdings[np.uint64(at)].item].count:
            at += 1
        first, final_step = at, holdings[np.uint64(at)].last
        while holdings[np.uint64(at)].last > step:
            holding = holdings[np.uint64(at)]
            at += 1
            slot = slots[np.uint64(2 * holding.item)]
            cursor = slot.cursor
            is_grown = (tallies[holding.item].count != 0) & (cursor >= 0)
            leftmost = first_after(step, steps, holding.steps, holdings[np.uint64(at)].steps, holding.last)
            occurrence = target[np.uint64(cursor if is_grown else nowhere)]
            occurrence.at, occurrence.step = first, leftmost
            slot.cursor = cursor + (is_grown & (leftmost < final_step))
