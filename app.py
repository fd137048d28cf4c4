"""The home page. Start the app with `streamlit run app.py`."""

import streamlit as st

from seqmine.ui import shell, uploads
from seqmine.ui.browser import browser
from seqmine.ui.navigation import PAGES, link
from seqmine.ui.text import counted, plain

with shell.page("Home"):
    uploads.uploader()
    uploads.sample_buttons()
    status = st.container()
    uploads.reading_options()

    if work := browser().work:
        with status:
            sessions = shell.sessions(work)
            st.success(f"{plain(', '.join(work.saved.sources))} is ready: {counted({'sessions': len(sessions)})[0]}.")

    for name, card in zip(list(PAGES)[1:], [*st.columns(3, border=True), *st.columns(3, border=True)], strict=True):
        with card:
            link(name)
            st.caption(PAGES[name].about)
