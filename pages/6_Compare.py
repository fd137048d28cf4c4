from seqmine.ui import comparing, shell

with shell.page("Compare"):
    work = shell.work()
    sessions = shell.sessions(work)

    options = comparing.controls(work, sessions)
    comparing.differences(work, comparing.compared(sessions, options), options)
