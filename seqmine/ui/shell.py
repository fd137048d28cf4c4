"""The frame around every page: the sidebar, the title, and the sessions that the page works on.

Every page calls it for itself, so any page can be the first that a server is asked for.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path

import streamlit as st

from seqmine import loading, workspace
from seqmine.analysis import overview
from seqmine.errors import Cancelled, SeqmineError
from seqmine.mining import warmup
from seqmine.options.sessions import SessionOptions
from seqmine.sequences import Sequences
from seqmine.ui import evidence, uploads
from seqmine.ui.browser import arrive, browser
from seqmine.ui.navigation import PAGES, link
from seqmine.ui.text import counted, plain, tell
from seqmine.ui.widgets import download, explained, memo
from seqmine.ui.work import Work, fingerprint

_STYLE = Path(__file__).with_name("style.css")


def _get_ready() -> None:
    warmup.compile_kernels()
    for library in ("scipy.stats", "sklearn.cluster"):
        import_module(library)


@cache
def _warm_up() -> None:
    """Load what the pages will need while the analyst picks a file."""
    import_module("pandas")  # on this thread, since Plotly would use it half loaded
    threading.Thread(target=_get_ready, name="seqmine-warm-up", daemon=True).start()


def _delete(work: Work) -> None:
    with explained():
        work.delete()


def _sidebar(work: Work | None) -> None:
    st.header("seqmine", anchor=False)
    for name in PAGES:
        link(name)
    if work is None:
        st.caption("No data loaded yet.")
        return
    with st.container(border=True, gap="xsmall"):
        sources = work.saved.sources
        st.text("\n".join(sources[:3]) + (f"\nand {len(sources) - 3} more" if len(sources) > 3 else ""))
        browser().view["summary"] = st.empty()
    with st.popover("Saved work", icon=":material/save:", width="stretch"):
        st.caption("Your work is saved as it changes. This page's address brings it back, for anyone who has it.")
        about = "Upload it to go on, or give it to a command."
        download("Download workspace", f"work{workspace.EXTENSION}", lambda: workspace.to_bytes(work.saved), help=about)
        with st.expander("Delete from the server"):
            st.button("Delete the data and settings", type="primary", on_click=_delete, args=(work,))


@contextmanager
def page(name: str) -> Iterator[None]:
    """Draw the frame, then the page inside it. No error in the page gets to the screen raw."""
    st.set_page_config(f"{name} · seqmine", layout="wide", initial_sidebar_state=250)
    _warm_up()
    st.html(_STYLE)
    st.title(PAGES[name].title, anchor=False)
    st.caption(PAGES[name].about)
    with explained():
        with st.container(key="notices"):
            here = arrive()
            uploads.read_pending()
            if here.work and here.work.save_error:
                tell(st.error, f"Your latest changes are not saved. {here.work.save_error}")
                st.button("Try to save again", on_click=here.work.update)
        with st.sidebar:
            _sidebar(here.work)
        evidence.show_if_asked()
        yield


def work() -> Work:
    """The open work. With none, the page says what to do and ends."""
    if (opened := browser().work) is None:
        st.info("No data is loaded yet. Upload a log or an export on the Home page, or try a sample here.")
        uploads.sample_buttons()
        link("Home", "Upload your own files")
        st.stop()
    return opened


def prepared(work: Work) -> Sequences:
    """The work's sessions under its current settings, cut again only when one of those changes."""
    data, options = work.data, work.options("sessions", SessionOptions)
    sessions = browser().tasks.run("sessions", (data, fingerprint(options)), lambda: loading.prepare(data, **options))
    lines = [*counted(memo(overview.headline, sessions)), memo(overview.period, sessions) or "No clock"]
    browser().view["summary"].caption("  \n".join(map(plain, lines)))
    return sessions


def sessions(work: Work) -> Sequences:
    """The same, for pages that cannot mend the settings: a fault points to the page that can."""
    try:
        return prepared(work)
    except Cancelled:
        raise
    except SeqmineError as error:
        tell(st.warning, error)
        link("Sessions", "Change this on the Sessions page")
        st.stop()
