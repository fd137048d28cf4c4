import streamlit as st

from seqmine.analysis.page_values import unmatched
from seqmine.ui import shell, values

with shell.page("Utilities"):
    work = shell.work()
    sessions = shell.sessions(work)

    values.tools(work, sessions)
    table, strays = values.value_table(work, sessions), unmatched(sessions, work.utilities)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        values.editor(work, table, strays)
    with right:
        values.where_utility_lies(table)
    values.notices(work, strays)
