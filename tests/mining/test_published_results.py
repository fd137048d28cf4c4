"""The worked examples of the two source texts, and reference counts on public data."""

from functools import cache

import pytest
from builders import from_sessions

import seqmine

load = cache(seqmine.read_sequences)


def by_pattern(found, column):
    return dict(found.to_polars()["pattern", column].rows())


def test_the_thesis_example(samples):
    sessions = seqmine.load(samples / "thesis_example.txt")
    utility = by_pattern(seqmine.huspext(sessions, min_utility=1), "utility")
    assert sessions.values.sum() == 156
    assert [utility[each] for each in ("b > d", "b > d + e", "b > d > e", "c > d")] == [22, 18, 19, 29]


def test_the_fwap_example():
    sessions = seqmine.read_sequences([list(each) for each in ("abdac", "eaebcac", "babfaec", "afbacfc")])
    support = by_pattern(seqmine.fwap(sessions, min_support=0.2), "weighted_support")
    assert support["a"] == pytest.approx((0.4 + 3 * 2 / 7) / 4)


def test_the_wapups_example():
    visits = [("1", "DFAHJHIBFCP"), ("2", "ABFUC"), ("1", "TAFHBCAD")]
    sessions = from_sessions([(user, list(pages), [1] * len(pages)) for user, pages in visits])
    table = seqmine.wapups(sessions, bf=1000, min_count=3, max_length=3).to_polars()
    assert table.filter(pattern="A > B > C")["count", "users", "duration"].rows() == [(3, 2, 18)]


@pytest.mark.parametrize(
    ("name", "total", "threshold", "patterns", "utility"),
    [
        ("SIGN", 634_332, 10_783, 17_281, 230_238_212),
        ("SIGN", 634_332, 7_611, 78_391, 765_377_684),
        ("Leviathan", 1_199_198, 5_995, 15_453, 134_207_469),
        ("Leviathan", 1_199_198, 1_798, 556_001, 1_523_524_732),
        ("Kosarak10k", 1_396_290, 23_736, 22, 977_395),
        ("Synthetic10k", 1_645_725, 1_645, 6_707, 12_021_107),
    ],
)
def test_huspext_reference(shared, name, total, threshold, patterns, utility):
    sessions = load(shared / "data" / "utility" / f"{name}.txt.gz")
    table = seqmine.huspext(sessions, min_utility=threshold).to_polars()
    assert (sessions.values.sum(), len(table), table["utility"].sum()) == (total, patterns, utility)


@pytest.mark.parametrize(
    ("name", "miner", "counts"),
    [
        ("T10I4D100K.dat", "fwap", [26, 39, 58, 105, 152, 234]),
        ("T10I4D100K.dat", "prefixspan", [2_001, 2_761, 4_552, 7_703, 13_255, 19_126]),
        ("msnbc.seq", "fwap", [281, 332, 410, 533, 747, None]),
        ("msnbc.seq", "prefixspan", [1_211, None, None, None, 4_244, None]),
        ("T25I10D10K.txt", "fwap", [22, 27, 49, 84, 144, 223]),
    ],
)
def test_frequency_reference(shared, name, miner, counts):
    sessions = load(shared / "data" / "sequences" / f"{name}.gz")
    supports = [0.004, 0.0035, 0.003, 0.0025, 0.002, 0.0015]
    mine = getattr(seqmine, miner)
    assert [count and len(mine(sessions, min_support=s)) for s, count in zip(supports, counts, strict=True)] == counts


def test_a_cancelled_order_counts_for_nothing(shared):
    columns = {"user": "CustomerID", "session": "InvoiceNo", "time": "InvoiceDate", "page": "StockCode"}
    columns |= {"quantity": "Quantity", "price": "UnitPrice"}
    path = shared / "data" / "events" / "online-retail.csv.gz"
    sessions = seqmine.load(path, **{f"{role}_col": name for role, name in columns.items()})
    assert len(seqmine.huspext(sessions, by="user")) == 100
    utility = by_pattern(seqmine.huspext(sessions, by="user", max_length=1, top_k=10_000), "utility")
    assert utility.get("23843", 0) == 0


@pytest.mark.parametrize(("name", "lead"), [("nasa-july.txt", 1.05), ("msnbc.seq", 1.02)])
def test_rules_beat_markov(shared, name, lead):
    hits = seqmine.evaluate(load(shared / "data" / "sequences" / f"{name}.gz"), splits=1).set_index("method")[
        "hit_at_3"
    ]
    assert hits["rules"] >= lead * hits["markov"]
