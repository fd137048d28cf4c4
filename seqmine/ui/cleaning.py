"""The controls that turn events into sessions."""

import polars as pl
import streamlit as st

from seqmine.events import Events
from seqmine.options.sessions import SessionOptions
from seqmine.prepare.grouping import preview_rules, suggest_rules
from seqmine.ui import uploads
from seqmine.ui.browser import browser
from seqmine.ui.forms import Form
from seqmine.ui.widgets import drawn, explained, row, table
from seqmine.ui.work import Work, fingerprint

_CLEANING = (
    *("drop_assets", "drop_robots", "drop_errors", "drop_methods"),
    *("drop_endpoints", "drop_assetless", "drop_interactions", "merge_ranges", "cancel_returns"),
)


def _files(work: Work, form: Form) -> None:
    uploads.uploader()
    uploads.reading_options()


def _cleaning(work: Work, form: Form) -> None:
    if not isinstance(work.data, Events):
        st.info("A sequence file has no requests to clean.")
        return
    switches, endpoints = st.columns([2, 1])
    with switches:
        form.controls(*_CLEANING, columns=2)
    with endpoints:
        form.control("endpoints", height=170)


def _names(work: Work, form: Form) -> None:
    data, options = work.data, work.options("sessions")
    rules, effect = st.columns(2, gap="medium")
    with rules:
        form.control("groups", placeholder="/product/*=Product", height=110)
        suggested = st.container()
        form.controls("fold_ids", "fold_case", "tidy_urls", "keep_host", "folders", columns=2)
        form.choices("keep_params", [], placeholder="None; type a name to add it")
    with effect:
        names, suggestions = browser().tasks.run(
            "names",
            (data, fingerprint(options)),
            lambda: (preview_rules(data, **options), suggest_rules(data, **options)),
        )
        table(names.sort(pl.col("before") == pl.col("after"), maintain_order=True), height=330, alt="Page names")
        st.caption(f"{len(names):,} pages become {names['after'].n_unique():,}. {drawn(len(names), 'pages')}")

    def add() -> None:
        form.write({"groups": [*form["groups"], st.session_state["suggested-rule"]]})
        st.session_state["suggested-rule"] = None

    if suggestions:
        label = "Add a suggested rule"
        suggested.selectbox(
            label,
            suggestions,
            None,
            key="suggested-rule",
            on_change=add,
            placeholder=label,
            label_visibility="collapsed",
        )


def _filters(work: Work, form: Form) -> None:
    form.controls("keep_pages", "drop_pages", columns=2)
    form.controls("start_date", "end_date", "min_views", "max_views", "collapse_repeats", columns=5)


_PANELS = {"Files": _files, "Cleaning": _cleaning, "Page names": _names, "Filters": _filters}


def controls(work: Work) -> None:
    """The timeout, and one panel of further controls at a time."""
    form, upload = work.form("sessions", SessionOptions), browser().upload
    if upload and upload.error and "panel" not in st.session_state:
        st.session_state["panel"] = "Files"
    with row():
        form.control("timeout", width=130)
        panel = st.segmented_control("Change", list(_PANELS), key="panel")
        changed = bool(work.options("sessions"))
        st.button("Defaults", type="tertiary", disabled=not changed, on_click=work.put, args=("sessions", {}))
    with st.container(border=bool(panel)), explained():
        if panel:
            _PANELS[panel](work, form)
