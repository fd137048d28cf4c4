"""What comes next: rules from a visit's latest pages to a page within the next few."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from seqmine import jobs
from seqmine.mining.candidates import count_next_pages
from seqmine.mining.frequency import require_one_item_a_step
from seqmine.output import replacing, write_csv
from seqmine.sequences import Array, Sequences, offsets_of

if TYPE_CHECKING:
    import pandas as pd

_RULES_A_CONTEXT = 20


class Kind(NamedTuple):
    """Rules that look at these views, counted back from the latest, which is 1."""

    looks_back: tuple[int, ...]
    weight: float = 1
    smoothing: int = 0  # added to the times a context was seen, so that a rare context counts for less
    within: int = 3


KINDS = (
    Kind((2, 1), weight=2, smoothing=20),
    Kind((1,), weight=1, smoothing=5),
    Kind((3, 1), weight=0.5, smoothing=20),
    Kind((4, 1), weight=0.5, smoothing=20),
    Kind((2,), weight=0.3, smoothing=20),
    Kind((), weight=0.01),
)
MARKOV = (Kind((1,), within=1),)


@dataclass(frozen=True, eq=False)
class Recommender:
    sessions: Sequences
    kinds: Sequence[Kind]
    _rules: pl.DataFrame  # kind, context, item, count, seen, score

    def __len__(self) -> int:
        return len(self._rules)

    def suggest(self, pages: Iterable[str], n: int = 3) -> pl.DataFrame:
        """The `n` likeliest next pages for a visit so far, each with the rule that speaks most for it."""
        items = self.sessions.encode([pages] if isinstance(pages, str) else pages)
        fired = self._fired(Sequences(self.sessions.names, np.array([0, len(items)]), items))
        strongest = fired.sort("score", descending=True, maintain_order=True).unique("item", keep="first")
        best = top_pages(_summed(fired), n).join(strongest.drop("score"), on="item", maintain_order="left")
        return self._in_words(best)["page", "score", "rule", "confidence", "count", "seen"]

    def suggestions(self, visits: Sequences, n: int = 3) -> pl.DataFrame:
        """Session and item: the `n` likeliest next pages for each of many visits."""
        return top_pages(_summed(self._fired(visits)), n)

    def to_polars(self) -> pl.DataFrame:
        """Every rule, with the `count` of times it came true out of the times its context was `seen`."""
        table = self._in_words(self._rules.sort("score", descending=True, maintain_order=True))
        return table[
            "rule", "earlier_page", "views_back", "latest_page", "page", "confidence", "count", "seen", "score"
        ]

    def to_frame(self) -> "pd.DataFrame":
        return self.to_polars().to_pandas()

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as stream:
            write_csv(self.to_polars(), stream)

    def _fired(self, visits: Sequences) -> pl.DataFrame:
        contexts = []
        for number, kind in enumerate(self.kinds):
            long_enough = np.flatnonzero(visits.lengths >= max(kind.looks_back, default=0))
            context = _contexts(visits, visits.offsets[long_enough + 1] - 1, kind)
            contexts.append(pl.DataFrame({"session": long_enough, "context": context}).with_columns(kind=number))
        return pl.concat(contexts).join(self._rules, on=["kind", "context"], maintain_order="left")

    def _in_words(self, rules: pl.DataFrame) -> pl.DataFrame:
        names, width = pl.lit(self.sessions.name_column), len(self.sessions.names)

        def of_kind(values: list[int | bool]) -> pl.Expr:
            return pl.lit(pl.Series(values)).gather("kind")

        has_latest = of_kind([1 in kind.looks_back for kind in self.kinds])
        back = of_kind([max(kind.looks_back, default=1) - 1 for kind in self.kinds])
        earlier = pl.when(has_latest).then(pl.col("context") // width).otherwise("context")
        rules = rules.with_columns(
            earlier_page=pl.when(back > 0).then(names.gather(earlier)),
            views_back=pl.when(back > 0).then(back),
            latest_page=pl.when(has_latest).then(names.gather(pl.col("context") % width)),
            page=names.gather("item"),
            confidence=pl.col("count") / pl.col("seen"),
        )
        between = pl.lit(pl.Series(["", " > ", " > (any) > ", " > (any) > (any) > "])).gather(back)
        start = pl.concat_str(pl.col("earlier_page").fill_null(""), between, pl.col("latest_page").fill_null("(any)"))
        within = of_kind([kind.within for kind in self.kinds])
        return rules.with_columns(rule=pl.format("{}, then {} within {} views", start, "page", within))


def rules(sessions: Sequences, kinds: Sequence[Kind] = KINDS) -> Recommender:
    """Mine rules that say which page tends to come soon after a visit's latest one or two.

    A page's score is the weighted sum of the smoothed confidences of the rules that fire for it.

    >>> import seqmine
    >>> sessions = seqmine.read_sequences([["a", "b", "c"], ["a", "b", "c"], ["b", "d"]])
    >>> seqmine.rules(sessions).suggest(["a", "b"], n=1)["page", "rule", "count", "seen"].rows()
    [('c', 'b, then c within 3 views', 2, 3)]
    """
    require_one_item_a_step(sessions, "The recommender")
    ends = np.repeat(sessions.offsets[1:], sessions.lengths)
    has_next = np.arange(1, len(ends) + 1) < ends
    tables = []
    for number, kind in enumerate(kinds):
        jobs.report("Mining rules", number / len(kinds))
        latest = np.flatnonzero(has_next & (sessions.step_numbers >= max(kind.looks_back, default=1) - 1))
        contexts = _contexts(sessions, latest, kind)
        order = np.argsort(contexts.astype(np.min_scalar_type(contexts.max(initial=0))), kind="stable")
        latest, contexts = latest[order], contexts[order]
        firsts = np.flatnonzero(np.diff(contexts, prepend=-1))
        seen = np.diff(firsts, append=len(contexts))
        found = count_next_pages(sessions, latest, np.minimum(ends[latest], latest + 1 + kind.within), offsets_of(seen))
        table = pl.DataFrame(
            {
                "context": contexts[firsts][found["parent"]],
                "item": found["page"],
                "count": found["count"],
                "seen": seen[found["parent"]],
            }
        ).with_columns(kind=number, score=kind.weight * pl.col("count") / (pl.col("seen") + kind.smoothing))
        tables.append(top_pages(table, _RULES_A_CONTEXT, each="context"))
    return Recommender(sessions, kinds, pl.concat(tables))


def top_pages(scored: pl.DataFrame, n: int, each: str = "session") -> pl.DataFrame:
    """The rows of the `n` best items for each session. Ties go to the page that sorts first."""
    ranked = scored.sort(each, "score", "item", descending=[False, True, False])
    return ranked.filter(pl.col(each).ne_missing(pl.col(each).shift(n)))


def _summed(fired: pl.DataFrame) -> pl.DataFrame:
    return fired.group_by("session", "item").agg(pl.sum("score").round(12))


def _contexts(sessions: Sequences, latest: Array, kind: Kind) -> Array:
    """One number for the pages that the kind looks at from each of these views."""
    contexts = np.zeros(len(latest), dtype=np.int64)
    for back in kind.looks_back:
        contexts = contexts * len(sessions.names) + sessions.items[latest + 1 - back]
    return contexts
