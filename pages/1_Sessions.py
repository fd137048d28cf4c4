import streamlit as st

from seqmine.options.sessions import SessionOptions
from seqmine.ui import cleaning, exploring, shell, takeaway, uploads
from seqmine.ui.browser import browser
from seqmine.ui.widgets import row, tabs

with shell.page("Sessions"):
    work = browser().work
    if work is None:
        st.info("No data is loaded yet. Upload a log or an export, or try a sample.")
        uploads.uploader()
        uploads.sample_buttons()
        uploads.reading_options()
        st.stop()

    cleaning.controls(work)
    sessions = shell.prepared(work)
    timeout = SessionOptions(**work.options("sessions")).timeout_seconds

    exploring.headline(sessions)
    views = {
        "Overview": lambda sessions: exploring.shape(sessions, timeout),
        "Kept and dropped": exploring.ledger,
        "Flows": exploring.flows,
        "Transitions": exploring.transitions,
        "Pages": exploring.pages,
        "Sessions": exploring.viewer,
    }
    tabs("session-tabs", views, sessions)
    with row():
        takeaway.session_files(sessions)
