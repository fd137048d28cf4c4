"""What the server holds for one browser tab, and letting go of it when the tab leaves."""

import asyncio
import gc
import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from seqmine.errors import SeqmineError
from seqmine.ui.tasks import Tasks
from seqmine.ui.text import tell
from seqmine.ui.work import Work

ADDRESS = "w"  # the URL parameter that names the saved work

_SECONDS_TO_RETURN = 15


@dataclass(eq=False)
class Upload:
    """Files that the analyst gave, kept so that they can be read again with other options."""

    files: list[tuple[str, bytes]]
    options: dict[str, Any] = field(default_factory=dict)
    utilities: dict[str, float] = field(default_factory=dict)
    work: Work | None = None  # where these files were opened, and open again when they are read again
    pending: bool = True
    error: str | None = None


@dataclass
class Browser:
    work: Work | None = None
    upload: Upload | None = None
    tasks: Tasks = field(default_factory=Tasks)
    view: dict[str, Any] = field(default_factory=dict)  # what is selected or in focus; not worth saving

    def open(self, work: Work | None) -> None:
        """Turn to other work. The work left behind stays saved under its own address."""
        self.work = work
        self.tasks.drop(lambda task: True)
        self.view.clear()
        if work is None:
            self.upload = None
            st.query_params.pop(ADDRESS, None)
        elif st.query_params.get(ADDRESS) != work.id:
            st.query_params[ADDRESS] = work.id


def browser() -> Browser:
    known: Browser = st.session_state["browser"]
    return known


@st.fragment(run_every=24 * 3600)
def _redraw_on_reconnect() -> None:
    """A page with a timed fragment reruns when it reconnects. Else a restarted server would miss the next click."""


def arrive() -> Browser:
    """Begin a run: find this tab's state, and the work that its address names."""
    first_visit = "browser" not in st.session_state
    if first_visit:
        st.session_state["browser"] = Browser()
    here, wanted = browser(), st.query_params.get(ADDRESS)
    _presence(here.tasks)
    _redraw_on_reconnect()
    try:
        if wanted and (here.work is None or here.work.id != wanted):
            here.upload = None
            here.open(Work.restore(wanted))
        elif not wanted and first_visit and (given := os.environ.get("SEQMINE_OPEN")):
            here.open(Work.copy_of(given))
    except SeqmineError as error:
        tell(st.warning, error)
        here.open(None)
    if here.work and here.work.deleted:
        here.open(None)
    if here.work and not wanted:
        st.query_params[ADDRESS] = here.work.id
    return here


def _close_unless_back(session_id: str) -> None:
    server = runtime.get_instance()
    if not server.is_active_session(session_id):
        server.close_session(session_id)
        gc.collect()


def _leave(presence: tuple[str, Tasks]) -> None:
    """Streamlit keeps a departed tab's state and uploads until some later tab leaves, so close it ourselves."""
    session_id, tasks = presence
    tasks.drop(lambda task: not task.job.wait())
    with suppress(RuntimeError):  # no event loop, so no server
        asyncio.get_running_loop().call_later(_SECONDS_TO_RETURN, _close_unless_back, session_id)


@st.cache_resource(scope="session", on_release=_leave, show_spinner=False)
def _presence(_tasks: Tasks) -> tuple[str, Tasks]:
    """An entry that Streamlit releases when this tab disconnects."""
    context = get_script_run_ctx()
    return context.session_id if context else "", _tasks
