"""The wheel, and the Python package in it. Nothing but the wheel's own environment is on the path."""

import json
import re
import subprocess
import textwrap

import jsonschema
import pytest
from conftest import ROOT
from playwright.sync_api import expect


@pytest.fixture
def python(installed, tmp_path):
    alone = {"PATH": str(installed)}

    def run(*words):
        ran = subprocess.run(words, cwd=tmp_path, env=alone, capture_output=True, text=True, check=False)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    run("ashlab", "new")
    return lambda source: run("python", "-c", "import ashlab, pathlib\n" + textwrap.dedent(source))


def test_a_run_is_a_dataset_with_names_units_and_intervals(python):
    python("""
        import json, numpy, xarray
        with open("balance.toml") as file:
            text = file.read().replace('name = "win rate" }', 'name = "win rate", unit = "share" }')
        text = text.replace("[metrics]", "[metrics]\\nsome = 'wins where smash_damage > 0'")
        pathlib.Path("-balance.toml").write_text(text.replace("warn_if", "fail_if"))
        sets = {"seeds.count": numpy.int64(200), "name": 'a "牌" 1'}
        data = ashlab.run("-balance.toml", set=sets, only={"encounter": "elder", "smash_damage": range(-4, 5, 4)})
        assert isinstance(data, xarray.Dataset) and "a &quot;牌&quot; 1" in data.report.html and data.seeds == 200
        win = data["win.value"]
        assert win.attrs["long_name"] == "win rate" and win.attrs["units"] == "share"
        low, high = (data[end] for end in win.attrs["interval"])
        assert ((low <= win) & (win <= high) & (low < high)).all()
        assert data.encounter_name.item() == "elder troll"
        assert data["some"].isnull().sum() == 4
        stored = json.loads(pathlib.Path("out/-balance/results.json").read_text())
        assert win.values.tolist() == stored["metrics"]["win.value"]["values"]
        assert data.findings == stored["findings"] and data.findings[0]["severity"] == "hard"
        assert ashlab.load("out/-balance").identical(data)
    """)


def test_an_error_has_its_place(python):
    python("""
        pathlib.Path("m.toml").write_text("format = 2\\n\\nmetrics.'牌' = 'wnis'", encoding="utf-8")
        try:
            ashlab.run("m.toml")
        except ashlab.AshlabError as error:
            [problem] = error.problems
            assert (problem.file, problem.line, problem.column, error.status) == ("m.toml", 3, 16, 2), problem
            assert "m.toml:3:16" in str(error) and "wnis" in problem.cause
        else:
            raise AssertionError
    """)


def test_an_audit_finds_a_card_that_is_too_strong(python):
    python("""
        data = ashlab.audit("game.spec.toml", set={"cards.hex.apply.poison": 20, "policies.auto.effort": 0})
        assert data["worth.value"].idxmax().item() == "hex"
        assert "Hex" in data.report.html
    """)


def test_results_of_the_first_release_open(python):
    python(f"assert ashlab.load({str(ROOT / 'tests/fixtures/format-1/stored/balance')!r})['win.value'].size == 20")


def test_a_function_is_a_game_and_no_file_of_the_users_is_replaced(python):
    python("""
        def play(game):
            print("chatter")
            game.params["odds"].append(0)
            return {"outcome": "won" if game.random.random() < game.params["odds"][0] else "lost", "n": len(game.params["odds"])}

        ashlab.external(play, "coin.spec.toml", numbers=["n"], params={"odds": [0.25]})
        manifest = "format = 2\\nspec = 'coin.spec.toml'\\nseeds.count = 2000\\npolicies.p.kind = 'external'"
        pathlib.Path("m.toml").write_text(manifest + "\\nmetrics = { win.kind = 'wilson', n = { kind = 'mean', of = 'n' } }")
        data = ashlab.run("m.toml", allow_exec=True)
        assert abs(data["win.value"].item() - 0.25) < 0.04 and data["n.value"].item() == 2

        before = pathlib.Path("game.spec.toml").read_text()
        try:
            ashlab.external(play, "game.spec.toml")
        except ashlab.AshlabError:
            pass
        assert pathlib.Path("game.spec.toml").read_text() == before
    """)


def test_numpys_own_luck_follows_the_seed(python):
    python("""
        def play(game):
            import numpy
            return {"outcome": "won", "n": int(numpy.random.randint(1000))}

        ashlab.external(play, "coin.spec.toml", numbers=["n"])
        manifest = "format = 2\\nspec = 'coin.spec.toml'\\nseeds.count = 50\\npolicies.p.kind = 'external'"
        pathlib.Path("m.toml").write_text(manifest + "\\nmetrics.n = { kind = 'mean', of = 'n' }")
        one, two = (ashlab.run("m.toml", allow_exec=True, jobs=jobs) for jobs in (1, 2))
        assert one["n.value"].item() == two["n.value"].item() and one["n.sd"].item() > 100 and not one.notes
    """)


def test_notes_are_shown_and_a_label_may_hold_a_comma(python):
    python("""
        import contextlib, io
        pathlib.Path("c.csv").write_text('id,x\\n"Gale, the ""Swift"" one",1\\nImp,\\nOx,3')
        pathlib.Path("m.toml").write_text("format = 2\\ndata.c.file = 'c.csv'\\nmetrics.x = 'c.x'")
        with contextlib.redirect_stderr(io.StringIO()) as shown:
            data = ashlab.run("m.toml", only={"c": ['Gale, the "Swift" one', "Imp"]})
        assert data["x"].size == 2 and "note: `c.x` is missing for `Imp`" in shown.getvalue()
    """)


def test_the_manuals_python_runs(python, tmp_path):
    page = (ROOT / "docs/python.md").read_text()
    (tmp_path / "dice.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    assert "findings" in python("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)) + "print(odds)")


def test_the_report_works_in_a_notebooks_frame(python, page):
    page.set_content(python("print(ashlab.run('balance.toml').report._repr_html_())"))
    frame = page.frame_locator("iframe")
    frame.get_by_label("encounter").select_option("elder troll")
    expect(frame.locator("tbody tr:visible")).to_have_count(3)


def test_stored_results_fit_their_schema():
    schema = jsonschema.Draft7Validator(json.loads((ROOT / "schemas/results.schema.json").read_text()))
    files = [file for folder in ["out", "tests/fixtures"] for file in (ROOT / folder).rglob("*results.json")]
    assert len(files) > 8 and not schema.is_valid({"format": 1})
    for file in files:
        schema.validate(json.loads(file.read_text()))
