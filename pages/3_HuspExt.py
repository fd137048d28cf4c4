from seqmine.ui import groups, results, searching, shell, studies, takeaway
from seqmine.ui.widgets import tabs

with shell.page("HuspExt"):
    work = shell.work()
    everyone = shell.sessions(work)

    searching.controls(work, "huspext", everyone)
    sessions = groups.restricted(work, everyone)
    found = searching.search(work, "huspext", sessions)

    results.summary(found)
    views = {
        "Paths": lambda: results.explore(found),
        "Pruning bounds": lambda: studies.bounds(sessions, searching.options_of(work, "huspext")),
        "Take away": lambda: takeaway.result(work, found),
    }
    tabs("huspext-tabs", views)
