"""Brute-force miners, straight from the definitions. They share no code with the product.

A sequence is a list of steps, and a step maps each of its items to a quantity.
"""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations


def flat(pattern):
    return tuple(item for step in pattern for item in step)


def best_matches(sequence, values, max_gap=None):
    """Every pattern in the sequence, with its best utility."""
    best = {}

    def extend(pattern, utility, last):
        stop = len(sequence) if not pattern or max_gap is None else min(len(sequence), last + max_gap + 1)
        for at in range(last + 1, stop):
            for size in range(1, len(sequence[at]) + 1):
                for step in combinations(sorted(sequence[at]), size):
                    longer = (*pattern, step)
                    total = utility + sum(sequence[at][item] * values.get(item, 1) for item in step)
                    best[longer] = max(best.get(longer, total), total)
                    extend(longer, total, at)

    extend((), 0, -1)
    return best


def figures(miner, sequences, values, max_gap):
    """Each pattern's count, measure, and the figure that thresholds apply to."""
    count, measure = defaultdict(int), defaultdict(Fraction)
    for sequence in sequences:
        for pattern, utility in best_matches(sequence, values, max_gap).items():
            count[pattern] += 1
            share = Fraction(sum(pattern[-1][-1] in step for step in sequence), len(sequence))
            measure[pattern] += {"huspext": utility, "fwap": share, "prefixspan": 1}[miner]
    if miner != "huspext":
        measure = {pattern: total / len(sequences) for pattern, total in measure.items()}
    rank = measure
    if miner == "fwap":
        rank = {p: min(measure[p[:size]] for size in range(1, len(p) + 1)) for p in measure}
    return count, measure, rank


def holds(longer, shorter):
    steps = iter(longer)
    return all(any(set(wanted) <= set(step) for step in steps) for wanted in shorter)


def is_allowed(pattern, count, options):
    items = flat(pattern)
    return (
        options.get("min_length", 1) <= len(items) <= options.get("max_length", len(items))
        and count >= options.get("min_count", 1)
        and set(pattern[0]) & set(options.get("starts_with", items))
        and set(pattern[-1]) & set(options.get("ends_with", items))
        and set(options.get("contains", ())) <= set(items)
        and not set(options.get("excludes", ())) & set(items)
        and not (options.get("distinct") and len(set(items)) < len(items))
    )


def mine(miner, sequences, threshold, options, values=None):
    """(pattern, count, measure) for every result, in order."""
    count, measure, rank = figures(miner, sequences, values or {}, options.get("max_gap"))
    found = [p for p in count if is_allowed(p, count[p], options) and (threshold is None or rank[p] >= threshold)]

    def by(figure):
        return lambda p: (-figure[p], len(flat(p)), flat(p), p)

    found = sorted(sorted(found, key=by(rank))[: options.get("top_k")], key=by(measure))
    if options.get("closed"):
        found = [
            p
            for p in found
            if not any(q != p and count[q] == count[p] and measure[q] >= measure[p] and holds(q, p) for q in found)
        ]
    return [(p, count[p], measure[p]) for p in found]


def leftmost(pages, path):
    """The positions of the path's leftmost match, or None."""
    positions, at = [], -1
    for page in path:
        if page not in pages[at + 1 :]:
            return None
        at = pages.index(page, at + 1)
        positions.append(at)
    return positions


def dwell(seconds):
    low, high = min(seconds), max(seconds)
    return [1 + 9 * Fraction(each - low, high - low) if high > low else 1 for each in seconds]


def beam_search(sessions, bf, weights, min_count, max_length, thesis=False):
    """One cluster's results as {path: (count, users, duration, value)}. A session is (user, pages, seconds)."""
    shares = [Fraction(weight) / sum(map(Fraction, weights)) for weight in weights]
    all_users = len({user for user, _, _ in sessions})
    scale = len(sessions) if thesis else sum(sum(dwell(seconds)) for _, _, seconds in sessions)

    def score(path):
        held = [(user, seconds, at) for user, pages, seconds in sessions if (at := leftmost(pages, path))]
        users = len({user for user, _, _ in held})
        duration = sum(sum(dwell(seconds)[at[0] : at[-1] + 1]) for _, seconds, at in held)
        terms = (Fraction(len(held), len(sessions)), Fraction(users, all_users), Fraction(duration) / scale)
        return len(held), users, duration, sum(share * term for share, term in zip(shares, terms, strict=True))

    names = sorted({page for _, pages, _ in sessions for page in pages})
    beam, results = [()], {}
    while beam:
        grown = [(*path, page) for path in beam for page in names if len(path) != max_length]
        grown = [path for path in grown if score(path)[0] >= min_count and score(path)[3] > 0]
        grown = sorted(grown, key=lambda path: -score(path)[3])[:bf]
        results |= {path: score(path) for path in beam if path and not any(g[:-1] == path for g in grown)}
        beam = grown
    return results
