"""The pages, in the order of the work."""

from typing import NamedTuple

import streamlit as st

from seqmine.ui.browser import ADDRESS, browser


class Page(NamedTuple):
    script: str
    icon: str
    label: str
    title: str
    about: str


PAGES = {
    "Home": Page(
        "app.py",
        "home",
        "Home",
        "Find the paths that matter",
        "Drop in a web log or an event export. seqmine cleans it, cuts it into visits, and shows the routes that many "
        "visitors take, that carry the most value, or that set buyers apart.",
    ),
    "Sessions": Page(
        "pages/1_Sessions.py",
        "groups",
        "Sessions",
        "Sessions",
        "See what was kept and dropped, and how visitors enter, move and leave.",
    ),
    "Utilities": Page(
        "pages/2_Utilities.py",
        "sell",
        "Utilities",
        "Utilities: what each page is worth",
        "Give each page a value. A view's utility is that value times a quantity, such as the time spent on it.",
    ),
    "HuspExt": Page(
        "pages/3_HuspExt.py",
        "diamond",
        "Valuable paths · HuspExt",
        "Paths that carry the most value",
        "HuspExt ranks paths by their utility, so a rare path to a valuable page can beat a common one.",
    ),
    "FWAP": Page(
        "pages/4_FWAP.py",
        "route",
        "Common paths · FWAP",
        "Paths that many visitors take",
        "PrefixSpan counts the sessions that hold a path. FWAP weighs each by how much of it went to the last page.",
    ),
    "WaPUPS": Page(
        "pages/5_WaPUPS.py",
        "tune",
        "Paths by cluster · WaPUPS",
        "The best paths of each kind of visitor",
        "WaPUPS clusters the sessions and finds each cluster's best paths. You say what best means.",
    ),
    "Compare": Page(
        "pages/6_Compare.py",
        "compare_arrows",
        "Compare",
        "Compare two groups",
        "Find the paths that set one group of sessions apart, such as those who bought from those who did not.",
    ),
}


def link(name: str, label: str | None = None) -> None:
    """A link that carries the work's address along, so that it can also be opened in a new tab."""
    page, work = PAGES[name], browser().work
    address = {ADDRESS: work.id} if work else None
    st.page_link(page.script, label=label or page.label, icon=f":material/{page.icon}:", query_params=address)
