from fractions import Fraction

import oracles
import pytest
from builders import from_sessions, from_steps, steps_of
from hypothesis import given, settings
from hypothesis import strategies as st

import seqmine

NAMES = "abcde"
pages = st.sampled_from(NAMES)
some_pages = st.lists(pages, min_size=1, max_size=2)
tenths = st.integers(-30, 60).map(lambda number: Fraction(number, 10))
thorough = settings(max_examples=max(settings.default.max_examples, 400))


@st.composite
def databases(draw, widest):
    quantities = draw(st.sampled_from([st.just(1), st.integers(0, 4), tenths]))
    steps = st.dictionaries(pages, quantities, min_size=1, max_size=draw(st.integers(1, widest)))
    sequences = draw(st.lists(st.lists(steps, min_size=1, max_size=7 if widest == 1 else 4), min_size=1, max_size=6))
    return sequences + draw(st.lists(st.sampled_from(sequences), max_size=2))


@st.composite
def constraints(draw):
    choices = {
        "min_length": st.integers(1, 3),
        "max_length": st.integers(3, 5),
        "min_count": st.integers(1, 3),
        "max_gap": st.integers(1, 3),
        "starts_with": some_pages,
        "ends_with": some_pages,
        "contains": some_pages,
        "excludes": some_pages,
        "distinct": st.just(True),
        "closed": st.just(True),
        "top_k": st.integers(1, 25),
        "threads": st.just(1),
    }
    return {name: draw(choices[name]) for name in draw(st.lists(st.sampled_from(list(choices)), max_size=5))}


def check(miner, data, sequences, options, threshold_name, values=None, **more):
    """Mine at a threshold that some pattern reaches exactly, at top_k, or at both."""
    ranks = oracles.figures(miner, sequences, values or {}, options.get("max_gap"))[2].values()
    threshold = data.draw(st.sampled_from(sorted(set(ranks))))
    threshold = Fraction(f"{float(threshold):.3f}")
    if "top_k" in options and data.draw(st.booleans()):
        threshold = None
    else:
        more[threshold_name] = float(threshold)
    found = getattr(seqmine, miner)(from_steps(sequences, NAMES), **options, **more)
    table = found.to_polars()
    expected = oracles.mine(miner, sequences, threshold, options, values)
    assert steps_of(found) == [pattern for pattern, _, _ in expected]
    assert table["count"].to_list() == [count for _, count, _ in expected]
    assert table[found.measure].to_list() == pytest.approx([float(measure) for _, _, measure in expected], abs=1e-14)


@thorough
@given(
    st.data(),
    databases(1) | databases(3),
    constraints(),
    st.dictionaries(pages, tenths),
    st.sampled_from(["tight", "tight", "crom", "swu"]),
)
def test_huspext(data, sequences, options, values, bound):
    utilities = {page: float(value) for page, value in values.items()}
    check("huspext", data, sequences, options, "min_utility", values, utilities=utilities or None, bound=bound)


@thorough
@given(st.data(), databases(1) | databases(3), constraints())
def test_prefixspan(data, sequences, options):
    check("prefixspan", data, sequences, options, "min_support")


@thorough
@given(st.data(), databases(1), constraints())
def test_fwap(data, sequences, options):
    check("fwap", data, sequences, options, "min_support")


@st.composite
def sessions(draw):
    visited = draw(st.lists(pages, min_size=1, max_size=7))
    seconds = draw(st.lists(st.sampled_from([1, 2, 3, 5]), min_size=len(visited), max_size=len(visited)))
    return draw(st.sampled_from("uvw")), visited, [each * 3 if each > 4 else each for each in seconds]


@given(
    st.lists(sessions(), min_size=1, max_size=12),
    st.integers(1, 6),
    st.tuples(*[st.integers(0, 3)] * 3).filter(any),
    st.integers(1, 3),
    st.none() | st.integers(1, 4),
    st.integers(1, 3),
    st.sampled_from(["balanced", "thesis"]),
)
def test_wapups(visits, bf, weights, min_count, max_length, clusters, score):
    options = {"bf": bf, "weights": weights, "min_count": min_count, "max_length": max_length}
    found = seqmine.wapups(from_sessions(visits), **options, clusters=clusters, score=score, min_views=1)
    expected = []
    for cluster in range(1, len(found.clustering.sizes) + 1):
        members = [visit for visit, label in zip(visits, found.clustering.labels, strict=True) if label == cluster]
        results = oracles.beam_search(members, **options, thesis=score == "thesis")
        expected += [(cluster, p, *results[p]) for p in sorted(results, key=lambda p: (-results[p][3], len(p), p))]
    assert list(map(oracles.flat, steps_of(found))) == [row[1] for row in expected]
    rows = found.to_polars().select("cluster", "count", "users", "duration", "value").rows()
    assert rows == [pytest.approx((row[0], *map(float, row[2:]))) for row in expected]


@given(st.lists(sessions(), min_size=1, max_size=6), st.dictionaries(pages, st.integers(-3, 9), min_size=1))
def test_the_utility_term_is_huspexts_utility(visits, values):
    options = {"utilities": values, "quantity": "seconds", "min_views": 1, "min_count": 1, "bf": 4}
    found = seqmine.wapups(from_sessions(visits), score="utility + 1000", **options)
    sequences = [[{page: each} for page, each in zip(*visit[1:], strict=True)] for visit in visits]
    utility = oracles.figures("huspext", sequences, values, None)[1]
    assert found.to_polars()["value"].to_list() == [utility[pattern] + 1000 for pattern in steps_of(found)]


@given(st.lists(sessions(), min_size=1, max_size=5), st.integers(1, 30))
def test_by_user_makes_each_session_a_step(visits, top_k):
    users = {}
    for user, visited, seconds in visits:
        step = {page: sum(s for p, s in zip(visited, seconds, strict=True) if p == page) for page in visited}
        users.setdefault(user, []).append(step)
    users = [steps[:3] for steps in users.values()]
    kept = [visit for at, visit in enumerate(visits) if sum(other[0] == visit[0] for other in visits[:at]) < 3]
    found = seqmine.huspext(from_sessions(kept), by="user", quantity="seconds", top_k=top_k)
    expected = oracles.mine("huspext", users, None, {"top_k": top_k})
    assert list(zip(steps_of(found), *found.to_polars()["count", "utility"], strict=True)) == expected
