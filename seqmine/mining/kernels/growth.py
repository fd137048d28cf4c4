"""The passes that score all children of one pattern at once. docs/algorithms.md follows the same order."""

import numpy as np

from seqmine.mining.kernels import part
from seqmine.mining.kernels.records import CROM, LOWEST, SWU, TIGHT, UNLIMITED, Record, Space
from seqmine.sequences import Array

MOST_SUMMED = 32  # under a looser length limit, picking the largest few costs more than it prunes


@part
def survey(
    node: Record, views: Array, occurrences: Array, totals: Array, rules: Record, tallies: Array, items: Array
) -> tuple[int, int]:
    """Tally, for each item after the pattern, its sequences and the most that a descendant holding it can rank.

    Returns how many items and how many views there were. An item is counted at its last view in each sequence.
    """
    tallied = span = 0
    additive = rules.additive
    index = node.first
    while index < node.stop:
        first = occurrences[index]
        reach = 0  # floored, since a descendant may not occur in this sequence at all
        while index < node.stop and occurrences[index].end == first.end:
            reach = max(reach, occurrences[index].match + views[occurrences[index].at].rest)
            index += 1
        if rules.bound != TIGHT:
            reach = totals[views[first.at].sequence]
        span += first.end - first.at
        for at in range(first.at + 1, first.end):
            view = views[np.uint64(at)]
            tally = tallies[view.item]
            is_last = view.last != 0
            items[np.uint64(tallied)] = view.item
            tallied += is_last & (tally.count == 0)
            tally.count += view.last
            tally.bound += (reach if additive else view.worth) * is_last
    return tallied, span


@part
def copy_kept(source: Array, start: int, stop: int, tallies: Array, target: Array, free: int) -> int:
    """Copy the views of items still tallied. Steps keep their numbers, so gaps stay true."""
    for at in range(start, stop):
        kept = tallies[source[np.uint64(at)].item].count != 0
        target[np.uint64(free)] = source[np.uint64(at)]
        free += kept
    return free


@part
def sum_rest(views: Array, start: int, stop: int) -> None:
    rest = 0
    for at in range(stop - 1, start - 1, -1):
        view = views[np.uint64(at)]
        view.rest = rest
        rest += max(view.worth, 0)


@part
def sum_largest_rest(views: Array, start: int, stop: int, room: int, distinct: bool, largest: Array) -> None:
    """With room for only a few more items, only the largest few later utilities count: one an item, if distinct."""
    for place in range(room):
        largest[place].worth = 0
    rest = 0
    for at in range(stop - 1, start - 1, -1):
        view = views[np.uint64(at)]
        view.rest = rest
        if room == 0 or view.worth <= largest[room - 1].worth:
            continue
        place = 0
        while place < room - 1 and not (distinct and largest[place].item == view.item):
            place += 1
        if view.worth > largest[place].worth:
            rest += view.worth - largest[place].worth
            while place and largest[place - 1].worth < view.worth:
                largest[place] = largest[place - 1]
                place -= 1
            largest[place] = view


@part
def extend_as_new_step(
    views: Array, start: int, stop: int, ends: Array, max_gap: int, window: Array, extensions: Array, size: int
) -> int:
    """List each view that can follow one of the pattern's `ends` in this sequence, with the best match before it.

    `window[head:tail]` holds the ends within the gap, their matches decreasing.
    """
    head = tail = entered = before = 0
    steady_until = -1
    for at in range(start, stop):
        step = views[np.uint64(at)].step
        if step > steady_until:
            while entered < len(ends) and ends[entered].step < step:
                while head < tail and ends[window[tail - 1]].match <= ends[entered].match:
                    tail -= 1
                window[tail] = entered
                tail += 1
                entered += 1
            while head < tail and ends[window[head]].step + max_gap < step:
                head += 1
            steady_until = ends[entered].step if entered < len(ends) else UNLIMITED
            if head < tail:
                before = ends[window[head]].match
                steady_until = min(steady_until, ends[window[head]].step + max_gap)
        extension = extensions[np.uint64(size)]
        extension.at, extension.slot, extension.match = at, 2 * views[np.uint64(at)].item, before
        size += head < tail
    return size


@part
def extend_last_step(
    views: Array, start: int, stop: int, ends: Array, last_item: int, extensions: Array, size: int
) -> int:
    """List each view that shares a step with one of the pattern's `ends` and sorts after the pattern's last item."""
    at = start
    for index in range(len(ends)):
        while at < stop and views[at].step <= ends[index].step:
            if views[at].step == ends[index].step and views[at].item > last_item:
                extension = extensions[size]
                extension.at, extension.slot, extension.match = at, 2 * views[at].item + 1, ends[index].match
                size += 1
            at += 1
    return size


@part
def score(
    views: Array, end: int, extensions: Array, start: int, stop: int, copies: int, rules: Record, slots: Array
) -> int:
    """Add one sequence's extensions to their slots: the best match to the measure, the best reach to the bound.

    With no gap limit and one item a step, a later match that is no better adds nothing, so it is dropped.
    """
    additive = rules.additive
    keeps_all = rules.multi_item or rules.max_gap != UNLIMITED
    size = start
    for index in range(start, stop):
        extension = extensions[np.uint64(index)]
        at, view, slot = extension.at, views[extension.at], slots[extension.slot]
        match = extension.match * additive + view.worth
        reach = match + view.rest if at + 1 < end else LOWEST
        is_first = slot.seen != end
        best, farthest = slot.best * (not is_first), slot.reach * (not is_first)
        is_better = is_first | (match > best)
        slot.seen = end
        slot.count += copies * is_first
        slot.best = match if is_better else best
        slot.measure += slot.best - best
        slot.reach = max(reach, farthest)
        slot.bound += slot.reach - farthest
        slot.peak = max(slot.peak, reach)
        slot.size += is_better | keeps_all
        kept = extensions[np.uint64(size)]
        kept.at, kept.end, kept.step, kept.slot, kept.match = at, end, view.step, extension.slot, match
        size += is_better | keeps_all
    return size


@part
def loosen(views: Array, ends: Array, extensions: Array, total: int, bound: int, slots: Array) -> None:
    """Replace one sequence's terms of the tight bound by those of a published bound, for comparison."""
    best = LOWEST
    for index in range(len(ends)):
        best = max(best, ends[index].match)
    for index in range(len(extensions) - 1, -1, -1):  # backwards, so that a child's first view has the last word
        view, slot = views[extensions[index].at], slots[extensions[index].slot]
        reach = total if bound == SWU else best + max(view.worth, 0) + view.rest
        slot.bound += max(reach, 0) - slot.reach
        slot.reach, slot.peak = max(reach, 0), max(slot.peak, reach)


@part
def score_children(
    node: Record, source: Array, occurrences: Array, copies: Array, totals: Array, rules: Record, space: Space
) -> tuple[int, int]:
    """Copy the pattern's suffixes without the dropped items, and score every child. Returns where the copied views
    end and how many extensions there are."""
    views, extensions = space.views, space.extensions
    room = rules.max_length - node.length - 1
    max_gap = rules.max_gap if node.length else UNLIMITED + 1
    free, size = node.free_view, 0
    index = node.first
    while index < node.stop:
        first, first_index = occurrences[index], index
        while index < node.stop and occurrences[index].end == first.end:
            index += 1
        ends, sequence = occurrences[first_index:index], source[first.at].sequence
        start, free = free, copy_kept(source, first.at + 1, first.end, space.tallies, views, free)
        if start == free:
            continue
        if rules.additive:
            if rules.bound != CROM and room < min(free - start, MOST_SUMMED):
                sum_largest_rest(views, start, free, room, rules.distinct, space.largest)
            else:
                sum_rest(views, start, free)
        listed = size
        if node.opened or node.length == 0:
            listed = extend_as_new_step(views, start, free, ends, max_gap, space.window, extensions, listed)
        if rules.multi_item:
            listed = extend_last_step(views, start, free, ends, node.item, extensions, listed)
        scored, size = size, score(views, free, extensions, size, listed, copies[sequence], rules, space.slots)
        if rules.bound != TIGHT:
            loosen(views, ends, extensions[scored:size], totals[sequence], rules.bound, space.slots)
    return free, size


@part
def hand_down(extensions: Array, size: int, slots: Array, occurrences: Array) -> None:
    """Give each child that will be grown its occurrences."""
    for index in range(size):
        slot = slots[extensions[index].slot]
        if slot.cursor >= 0:
            occurrences[np.uint64(slot.cursor)] = extensions[index]
            slot.cursor += 1
