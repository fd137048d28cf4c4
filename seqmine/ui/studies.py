"""Longer work that runs only when asked for, and the papers' comparisons of HuspExt and FWAP."""

import weakref
from collections.abc import Callable
from typing import TypeVar

import polars as pl
import streamlit as st

from seqmine.analysis import studies
from seqmine.analysis.outline import LATER, Link
from seqmine.charts import basic
from seqmine.errors import Cancelled, SearchStopped
from seqmine.patterns import Patterns
from seqmine.sequences import Sequences
from seqmine.ui.browser import browser
from seqmine.ui.forms import Settings
from seqmine.ui.tasks import watch
from seqmine.ui.widgets import MOST_ROWS, chart, download_csv, link_styles, row, table
from seqmine.ui.work import fingerprint

T = TypeVar("T")


def study(label: str, about: str, function: Callable[..., T], sessions: Sequences, options: Settings) -> T | None:
    """A button that starts a study, then its progress, then its outcome. It goes on while other pages are open."""
    tasks, kind, key = browser().tasks, function.__name__, (weakref.ref(sessions), fingerprint(options))

    def start() -> None:
        tasks.drop(lambda task: task is tasks.latest(kind))
        tasks.start(kind, key, lambda: function(sessions, **options), study=True)

    with row(vertical_alignment="center"):
        st.button(label, key=f"start-{kind}", icon=":material/play_arrow:", on_click=start)
        st.caption(about)
    if (task := tasks.latest(kind)) is None:
        return None
    if task.key != key:
        st.warning("**Out of date:** the data, page values or settings have changed since this was started.")
    try:
        outcome: T = watch(kind, task.job)
    except (Cancelled, SearchStopped):
        if not task.job.cancelled:
            raise
        st.info("Cancelled.")
        return None
    return outcome


def figures(name: str, frame: pl.DataFrame, link: Link = LATER) -> None:
    """The numbers behind a study's charts."""
    table(link.spell(frame.head(MOST_ROWS)), link_styles(link), alt=name)
    download_csv("CSV", name, lambda: frame)


def bounds(sessions: Sequences, options: Settings) -> None:
    about = (
        "Mines your data once with each bound. They find the same patterns; a tighter bound gets there with less work."
    )
    if (efforts := study("Compare the bounds", about, studies.compare_bounds, sessions, options)) is None:
        return
    for column, figure in zip(st.columns(3), ("built", "pruned", "seconds"), strict=True):
        with column:
            chart(basic.columns(efforts, "bound", figure, style=".3~r" if figure == "seconds" else ","), figure)
    st.caption("Built and pruned count candidate patterns. A bound that is not complete was stopped after ten seconds.")
    figures("bounds", efforts)


def weighting(found: Patterns, sessions: Sequences, options: Settings) -> None:
    if found.miner != "fwap":
        st.info("Switch Weighted on to see what the weighting changes.")
        return
    st.subheader("The patterns that the weighting moves most", anchor=False)
    st.caption("Ranks are among these results. A pattern rises when its last page takes up much of its sessions.")
    shifts = studies.rank_shifts(found, 12)
    figures("rank-shifts", shifts["pattern", "unweighted_rank", "weighted_rank", "shift"], Link.of(found))
    about = "Counts the patterns with and without weighting, over a range of supports."
    if (counts := study("Count both ways", about, studies.counts_by_support, sessions, options)) is not None:
        long = counts.unpivot(index="min_support", variable_name="miner", value_name="patterns")
        chart(basic.lines(long, "min_support", "patterns", by="miner", log_x=True), "Patterns by support")
        figures("counts-by-support", counts)
