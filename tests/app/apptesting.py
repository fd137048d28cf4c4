"""The app under Streamlit's AppTest, which runs pages without a browser."""

from pathlib import Path

from streamlit.testing.v1 import AppTest

from seqmine import loading, workspace
from seqmine.ui.navigation import PAGES

APP = Path(__file__).resolve().parents[2] / "app.py"


def saved(source, settings=None, utilities=None):
    """The id of new saved work on this file."""
    content = workspace.Workspace(loading.read(source), (Path(source).name,), settings or {}, utilities or {})
    workspace.save(id := workspace.new_id(), content)
    return id


def opened(page, id=None):
    app = AppTest.from_file(APP, default_timeout=180)
    if id:
        app.query_params["w"] = id
    return go(app, page)


def go(app, page):
    return sound(app.switch_page(PAGES[page].script).run())


def tab(app, key, label):
    app.session_state[key] = label
    return sound(app.run())


def press(app, label):
    return sound(next(button for button in app.button if button.label.startswith(label)).click().run())


def sound(app):
    assert not app.exception
    assert "Something went wrong" not in words(app)
    return app


def words(app):
    kinds = (app.markdown, app.caption, app.text, app.info, app.warning, app.error, app.success)
    return "\n".join(element.value for kind in kinds for element in kind)


def table(app, column):
    """The first table with this column."""
    return next(frame.value for frame in app.dataframe if column in frame.value.columns)


def work(app):
    return app.session_state["browser"].work


def result(app, miner):
    return app.session_state["browser"].tasks.latest(miner).job.result()
