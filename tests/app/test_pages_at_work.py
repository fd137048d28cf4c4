"""The controls drive the library, and what they hold is kept."""

import shlex

import pytest
from apptesting import go, opened, press, result, saved, sound, tab, table, words, work
from click.testing import CliRunner

import seqmine
from seqmine import workspace
from seqmine.analysis.page_values import as_frame
from seqmine.cli import main
from seqmine.errors import InputError
from seqmine.mining import clustering
from seqmine.output import csv_bytes
from seqmine.ui import searching


@pytest.fixture
def shop(samples):
    return saved(samples / "shop.log.gz")


def test_a_threshold_lifts_the_starter_limits(samples):
    app = opened("HuspExt", saved(samples / "thesis_example.txt"))
    assert app.number_input("huspext-max_length").value == 5
    sound(app.number_input("huspext-min_utility").set_value(20).run())
    assert app.number_input("huspext-top_k").value is app.number_input("huspext-max_length").value is None
    expected = seqmine.huspext(seqmine.load(samples / "thesis_example.txt"), min_utility=20).to_polars()
    assert table(app, "utility")["utility"].tolist() == expected["utility"].to_list()


def test_changing_one_starter_setting_keeps_the_others(shop):
    app = sound(opened("FWAP", shop).number_input("fwap-min_count").set_value(50).run())
    limits = {"top_k": 100, "min_length": 2, "max_length": 5, "distinct": True, "min_count": 50}
    assert limits.items() <= result(app, "fwap").settings.items()
    sound(app.toggle("weighted").set_value(False).run())
    assert limits.items() <= result(app, "prefixspan").settings.items()
    assert result(press(app, "Starter settings"), "prefixspan").starter


def test_an_empty_result_says_how_to_get_one(shop):
    app = sound(opened("HuspExt", shop).number_input("huspext-min_utility").set_value(1e12).run())
    assert "The highest that returns something" in words(app)


def test_a_stopped_search_is_labelled_partial(shop):
    app = opened("FWAP", shop)
    app.number_input("fwap-min_support").set_value(0.001).run()
    sound(app.number_input("fwap-max_patterns").set_value(10).run())
    assert "(partial)" in words(app)
    assert "Partial CSV" in [button.label for button in app.download_button]


def test_settings_outlive_page_switches_and_the_browser(shop):
    app = opened("Sessions", shop)
    app.text_input("sessions-timeout").set_value("2min").run()
    go(app, "WaPUPS").select_slider("wapups-bf").set_value(3).run()
    assert go(app, "Sessions").text_input("sessions-timeout").value == "2min"
    assert workspace.restore(shop).settings == {"sessions": {"timeout": "2min"}, "wapups": {"bf": 3}}
    assert opened("WaPUPS", shop).select_slider("wapups-bf").value == 3


def test_a_weight_change_does_not_cluster_again(shop, monkeypatch):
    app = opened("WaPUPS", shop)
    before = table(app, "value")["value"].tolist()
    monkeypatch.setattr(clustering, "_fit", None)
    sound(app.slider("weight-Duration").set_value(1.0).run())
    assert table(app, "value")["value"].tolist() != before
    assert app.slider("weight-Duration").label == "Duration weight: 60%"


def test_a_wrong_formula_is_pointed_at_and_can_be_mended(shop):
    app = sound(opened("WaPUPS", shop).text_input("wapups-formula").set_value("cont * 2").run())
    assert "Did you mean count" in words(app)
    sound(app.text_input("wapups-formula").set_value("count * 2").run())
    assert (table(app, "value")["value"] == 2 * table(app, "value")["count"]).all()


def test_settings_that_leave_nothing_can_be_undone(samples):
    id = saved(samples / "shop.log.gz", {"sessions": {"min_views": 1000}})
    app = opened("HuspExt", id)
    assert app.warning
    assert press(go(app, "Sessions"), "Defaults").metric[0].value == "2,800"


def test_page_values_by_rule_import_and_undo(shop):
    app = go(opened("HuspExt", shop), "Utilities")
    next(box for box in app.text_input if box.label == "Pages").set_value("/blog/*")
    next(box for box in app.number_input if box.label == "Value").set_value(-2.5).run()
    press(app, "Set ")
    by_rule = dict(work(app).utilities)
    assert set(by_rule.values()) == {-2.5} and "/blog/packing-list" in by_rule and "/blog" not in by_rule
    assert "out of date" in words(app)

    app.file_uploader("values-file").set_value(("v.csv", b"page,value\n/cart,4\n/sale,many\n", "text/csv")).run()
    assert "row 3" in app.error[0].value and work(app).utilities == by_rule
    app.file_uploader("values-file").set_value(("v.csv", b"page,value\n/cart,4\n/gone,1\n", "text/csv")).run()
    assert work(app).utilities == by_rule | {"/cart": 4, "/gone": 1}
    assert table(app, "page")["page"].tolist() == ["/gone"]
    assert work(press(app, "Reset")).utilities == {}
    assert work(press(press(app, "Undo"), "Undo")).utilities == by_rule == workspace.restore(shop).utilities


def test_a_bad_upload_leaves_the_data_loaded(shop):
    app = opened("Home", shop)
    sound(app.file_uploader("files").set_value([("empty.log", b"", "text/plain")]).run())
    assert "empty.log" in app.error[0].value
    assert work(app).id == shop and "2,800 sessions" in words(app)


def test_an_unclear_column_is_asked_for():
    content = b"user,time,page 1,page 2\n1,2026-03-01 10:00:00,a,x\n1,2026-03-01 10:01:00,b,x\n"
    app = sound(opened("Home").file_uploader("files").set_value([("t.csv", content, "text/csv")]).run())
    assert work(app) is None and app.error
    sound(app.selectbox("reading-page_col").set_value("page 1").run())
    assert work(app).data.rows["page"].to_list() == ["a", "b"] and not app.error


def test_adding_a_file_keeps_the_work_and_other_files_start_anew():
    first, second, third = ((f"{name}.txt", f"a b {name}\nb a\n".encode(), "text/plain") for name in "xyz")
    app = opened("Home").file_uploader("files").set_value([first]).run()
    id = work(app).id
    assert work(app.file_uploader("files").set_value([first, second]).run()).id == id
    assert work(app.file_uploader("files").set_value([third]).run()).id != id
    assert workspace.restore(id).sources == ("x.txt", "y.txt")


def test_a_failed_save_is_shown_and_can_be_tried_again(shop, monkeypatch):
    def full(*_):
        raise InputError("No space left on device.")

    app = opened("WaPUPS", shop)
    with monkeypatch.context() as patch:
        patch.setattr(workspace, "save", full)
        app.select_slider("wapups-bf").set_value(2).run()
    assert "not saved. No space left" in app.error[0].value
    assert not press(app, "Try to save again").error
    assert workspace.restore(shop).settings["wapups"] == {"bf": 2}


def test_deleting_reaches_every_tab_and_nothing_saves_it_back(shop):
    app, other = opened("Home", shop), opened("WaPUPS", shop)
    assert work(press(app, "Delete the data")) is None
    other.select_slider("wapups-bf").set_value(2).run()
    assert workspace.stored() == [] and "No data is loaded" in words(other)


@pytest.mark.parametrize("address", ["0" * 32, "../../etc"])
def test_an_unknown_address_opens_nothing(shop, address):
    app = opened("HuspExt", address)
    assert "No work is saved at this address" in words(app) and work(app) is None


def test_each_browser_gets_its_own_copy_of_files_given_at_start(shop, monkeypatch):
    monkeypatch.setenv("SEQMINE_OPEN", shop)
    one, other = work(opened("Home")), work(opened("Sessions"))
    assert len({shop, one.id, other.id}) == 3 and one.saved.sources == ("shop.log.gz",)


def test_an_unforeseen_error_shows_no_details(shop, monkeypatch):
    app = opened("Home", shop)
    monkeypatch.setattr(searching, "search", lambda *_: {}["secret"])
    app.switch_page("pages/3_HuspExt.py").run()
    assert not app.exception and "Something went wrong" in words(app) and "secret" not in words(app)


def test_a_study_is_marked_when_settings_move_on(shop):
    app = tab(opened("HuspExt", shop), "huspext-tabs", "Pruning bounds")
    app.button("start-compare_bounds").click()
    assert table(tab(app, "huspext-tabs", "Pruning bounds"), "bound")["patterns"].nunique() == 1
    app.number_input("huspext-top_k").set_value(5)
    assert "Out of date" in words(tab(app, "huspext-tabs", "Pruning bounds"))


def test_compare_finds_the_planted_difference_and_hands_the_group_on(shop):
    app = opened("Compare", shop)
    found = table(app, "lift").set_index("pattern").loc["/reviews …→ /shipping"]
    assert found["significant"] and found["support"] > 0.5 and found["other_support"] < 0.06
    assert len(result(go(press(app, "Mine this group"), "FWAP"), "fwap").sequences) == found["out_of"]


@pytest.mark.parametrize(("page", "miner"), [("HuspExt", "huspext"), ("FWAP", "fwap"), ("WaPUPS", "wapups")])
def test_the_command_the_python_lines_and_the_workspace_give_the_result_again(
    page, miner, samples, tmp_path, monkeypatch
):
    settings = {
        "sessions": {"timeout": "3min", "groups": ["/blog/*=it's a $post"], "min_views": 2, "drop_robots": False},
        "group": {"kind": "Attribute", "attribute": "device", "values": ["mobile"]},
        "huspext": {"closed": True, "max_gap": 2, "quantity": "seconds"},
        "fwap": {"min_support": 0.02, "excludes": ["/"]},
        "wapups": {"weights": [1, 0, 0.5], "clusters": 3, "max_length": None, "score": "-1 + utility"},
    }
    app = opened(page, saved(samples / "shop.log.gz", settings, {"/cart": 7.5, "/sale": -1.0}))
    command, python = (block.value for block in tab(app, f"{miner}-tabs", "Take away").code)
    expected = csv_bytes(result(app, miner).to_polars())
    assert expected.count(b"\n") > 5

    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.log.gz").write_bytes((samples / "shop.log.gz").read_bytes())
    (tmp_path / "page-values.csv").write_bytes(csv_bytes(as_frame(work(app).utilities)))
    (tmp_path / "work.seqmine").write_bytes(workspace.to_bytes(work(app).saved))
    for arguments in (shlex.split(command)[1:], [miner, "work.seqmine", "-o", f"{miner}.csv"]):
        assert CliRunner().invoke(main, arguments).exit_code == 0
        assert (tmp_path / f"{miner}.csv").read_bytes() == expected
    exec(python, names := {})
    assert csv_bytes(names["found"].to_polars()) == expected
