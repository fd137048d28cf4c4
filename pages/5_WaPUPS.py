from seqmine.ui import groups, paths, shell, trials, tuning
from seqmine.ui.widgets import tabs

with shell.page("WaPUPS"):
    work = shell.work()
    everyone = shell.sessions(work)

    tuning.controls(work, everyone)
    sessions = groups.restricted(work, everyone)
    current = tuning.Setting.of(work, "wapups", sessions)
    pinned = tuning.Setting.of(work, "pinned", sessions) if work.options("pinned") else None

    views = {
        "Paths": lambda: paths.overview(current, pinned),
        "Value by term": lambda: paths.terms(current.paths()),
        "Clusters": lambda: paths.clusters(current.paths()),
        "Against the pin": lambda: paths.against_pinned(current, pinned),
        "Experiments": lambda: trials.experiments(current),
        "Suggest settings": lambda: trials.suggestion(work, current),
        "What comes next": lambda: trials.what_comes_next(sessions),
        "Take away": lambda: paths.take_away(work, current),
    }
    tabs("wapups-tabs", views)
