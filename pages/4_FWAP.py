from seqmine.ui import groups, results, searching, shell, studies, takeaway
from seqmine.ui.widgets import tabs

with shell.page("FWAP"):
    work = shell.work()
    everyone = shell.sessions(work)

    miner = searching.frequency_miner(work, everyone)
    searching.controls(work, miner, everyone)
    sessions = groups.restricted(work, everyone)
    found = searching.search(work, miner, sessions)

    results.summary(found)
    views = {
        "Paths": lambda: results.explore(found),
        "Weighted against unweighted": lambda: studies.weighting(found, sessions, searching.options_of(work, miner)),
        "Take away": lambda: takeaway.result(work, found),
    }
    tabs("fwap-tabs", views)
