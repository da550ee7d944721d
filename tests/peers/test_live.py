import http.client
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

SMASH = "Deal 13 damage"


@contextmanager
def watching(project, path="balance.toml"):
    with subprocess.Popen(
        [project.binary, "watch", path], cwd=project.folder, stdout=subprocess.PIPE, text=True
    ) as watch:
        try:
            yield watch.stdout.readline().strip()
        finally:
            watch.terminate()


def is_in(page, phase):
    expect(page.locator("html")).to_have_attribute("data-live", phase)


@pytest.fixture
def live(project, page):
    project.ashlab("new")
    with watching(project) as address:
        page.goto(address)
        is_in(page, "current")
        yield page
        assert all(request.startswith(address.split("#")[0]) for request in page.requests)


def test_a_save_marks_what_moved_or_says_why_nothing_did(project, live, serious_violations):
    old = live.locator("tbody td").first.inner_text()
    project.edit("game.spec.toml", SMASH, "Deal 30 damage")
    expect(live.locator("tbody td").first).to_have_attribute("data-was", f"was {old}")
    expect(live.locator("#live-changes")).to_contain_text("Gone: ")
    assert not serious_violations()
    project.edit("balance.toml", "add = [-4, 0, 4]", "set = [0]")
    expect(live.locator("tbody tr")).to_have_count(2)
    is_in(live, "current")
    project.edit("game.spec.toml", "Deal 30 damage", "Deal 1 damage")
    expect(live.locator("#live-changes")).to_contain_text("cards.smash.damage is overwritten by the knob")


def test_an_error_stands_beside_the_page_and_a_half_written_file_raises_none(project, live):
    spec = (project.folder / "game.spec.toml").read_text()
    live.evaluate("""window.phases = []; new MutationObserver(() => phases.push(document.documentElement.dataset.live))
        .observe(document.documentElement, { attributes: true })""")
    project.write("game.spec.toml", spec[: spec.index("damage")])
    time.sleep(0.1)
    project.write("game.spec.toml", spec.replace(SMASH, "Deal 20 damage"))
    expect(live.locator("td.moved").first).to_be_visible()
    assert "error" not in live.evaluate("phases")

    project.edit("game.spec.toml", 'text = "Deal 20 damage."', "damage = '<b>'")
    is_in(live, "error")
    error, main = live.get_by_role("alert"), live.locator("main").bounding_box()
    expect(error).to_contain_text("damage = '<b>'")
    assert error.bounding_box()["x"] >= main["x"] + main["width"]
    # Many editors save by putting a new file in the old one's place.
    project.write("new", spec)
    (project.folder / "new").replace(project.folder / "game.spec.toml")
    expect(error).to_have_count(0)
    is_in(live, "current")


def test_a_long_run_is_rough_first_and_a_save_cancels_it(project, live):
    project.edit("balance.toml", "count = 4000", "count = 2000000000")
    is_in(live, "rough")
    expect(live.locator("#about")).not_to_contain_text("4,000 seeds")
    project.edit("balance.toml", "count = 2000000000", "count = 77")
    expect(live.locator("#about")).to_contain_text("77 seeds")
    project.copy("poker")
    project.write(
        "balance.toml", "format = 2\nspec = 'leduc.spec.toml'\nmetrics.s = { kind = 'cfr', iterations = 999999999 }"
    )
    is_in(live, "running")
    expect(live.locator("#live-progress")).to_contain_text("iterations")


def test_a_slider_tries_a_number_and_writes_it_only_on_a_click(project, live):
    spec = (project.folder / "game.spec.toml").read_text()
    live.select_option("#live-chooser", "cards.smash.damage")
    live.get_by_role("slider").fill("25")
    expect(live.locator("td.moved").first).to_be_visible()
    expect(live.locator("#live-diff")).to_contain_text(re.compile(r"\+smash = .*Deal 25 damage"))
    expect(live.get_by_role("slider")).to_be_focused()
    assert (project.folder / "game.spec.toml").read_text() == spec
    live.click("#live-write")
    expect(live.locator("#live-write")).to_be_hidden()
    assert (project.folder / "game.spec.toml").read_text() == spec.replace(SMASH, "Deal 25 damage")


def test_a_spec_is_watched_as_its_audit_and_a_slider_says_how_auto_plays(project, page):
    project.ashlab("new")
    project.ashlab("audit", "game.spec.toml", "--set", "policies.auto.effort=0", "--set", "seeds.count=8")
    project.edit("game-audit.toml", "effort = 3", "effort = 1")
    project.edit("game-audit.toml", "count = 1500", "count = 20")
    with watching(project, "game.spec.toml") as address:
        page.goto(address)
        expect(page.locator("html")).to_have_attribute("data-live", "current", timeout=120_000)
        page.select_option("#live-chooser", "player.hp")
        page.get_by_role("slider").fill("40")
        is_in(page, "as_learnt")
        expect(page.locator("#live-status")).to_contain_text("Rough: auto plays as it last learnt")
        assert "This is sure" not in page.inner_text("main")


def test_the_reader_keeps_their_place_through_an_update_and_a_restart(project, page):
    project.ashlab("new")
    with watching(project) as address:
        page.goto(address)
        is_in(page, "current")
        page.click("#theme")
        page.locator("thead th").last.click()
        page.get_by_label("encounter").select_option("troll")
        page.locator("summary").first.click()
        scrolled, seen = page.evaluate("scrollY"), page.locator("summary").first.bounding_box()["y"]
    is_in(page, "disconnected")
    project.edit("game.spec.toml", SMASH, "Deal 20 damage")
    with watching(project) as again:
        expect(page.locator("td.moved").first).to_be_attached()
        assert again.split("#")[0] == address.split("#")[0] and scrolled > 0
        # What stands above may grow, and the browser then scrolls to keep the same text in view.
        assert page.locator("summary").first.bounding_box()["y"] == pytest.approx(seen, abs=2)
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        expect(page.locator("thead th").last).to_have_attribute("aria-sort", "ascending")
        expect(page.get_by_label("encounter")).to_have_value("troll")
        expect(page.locator("details pre").first).to_be_visible()
        expect(page.locator("summary").first).to_be_focused()
        expect(page.locator("#live-chooser")).to_be_disabled()
        expect(page.locator("#live-locked")).to_contain_text("open the address")
        page.goto(again)
        expect(page.locator("#live-chooser")).to_be_enabled()


def test_the_page_writes_no_number_that_the_spec_refuses_and_no_read_only_file(project, live):
    spec = project.folder / "game.spec.toml"
    saved = spec.read_text()
    live.select_option("#live-chooser", "player.hp")
    for hp, mode, cause in [("-5", 0o644, "was not written"), ("31", 0o444, "read-only")]:
        spec.chmod(mode)
        live.get_by_role("spinbutton").fill(hp)
        expect(live.locator("#live-diff")).to_contain_text(f"hp = {hp}")
        live.click("#live-write")
        expect(live.get_by_role("alert")).to_contain_text(cause)
        assert spec.read_text() == saved


def test_it_serves_only_its_own_host_and_takes_edits_only_with_the_token_that_it_printed(project):
    project.ashlab("new")
    with watching(project) as address:
        port, token = urlsplit(address).port, address.split("#token=")[1]

        def ask(path, host=f"localhost:{port}", method="GET", token=""):
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request(method, path, body="{}", headers={"Host": host, "X-Ashlab-Token": token})
            return connection.getresponse()

        paths = ["/", "/game.spec.toml", "/../game.spec.toml", "/write"]
        assert [ask(path).status for path in paths] == [200, 404, 404, 404]
        hosts = [f"example.com:{port}", f"localhost.example.com:{port}"]
        assert [ask("/state", host).status for host in hosts] == [403, 403]
        served = re.findall("[0-9a-f]{64}", "".join(ask(path).read().decode() for path in ["/", "/state"]))
        assert {ask("/write", method="POST", token=it).status for it in ["", "0" * 64, *served]} == {403}
        assert ask("/write", method="POST", token=token).status == 200


def test_a_save_cancels_a_rough_run_too_and_that_shows_its_progress(project, live):
    project.edit("balance.toml", "count = 4000", "count = 2000000000")
    expect(live.locator("#about")).to_contain_text("65,536 seeds")
    expect(live.locator("#live-progress")).to_contain_text("fights")
    project.edit("balance.toml", "count = 2000000000", "count = 77")
    expect(live.locator("#about")).to_contain_text("77 seeds", timeout=5000)


@pytest.mark.parametrize("width", [1280, 600])
def test_a_slider_can_be_dragged_and_stays_where_it_is(live, width):
    live.set_viewport_size({"width": width, "height": 800})
    live.select_option("#live-chooser", "cards.smash.damage")
    slider, top = live.get_by_role("slider"), live.locator("main").bounding_box()["y"]
    box = slider.bounding_box()
    live.mouse.move(box["x"] + box["width"] / 3, box["y"] + box["height"] / 2)
    live.mouse.down()
    for share in [0.4, 0.5, 0.6]:
        live.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2)
        expect(live.locator("#live-diff")).to_contain_text(f"Deal {slider.input_value()} damage")
    live.mouse.up()
    expect(live.locator("td.moved").first).to_be_attached()
    assert int(slider.input_value()) >= 23 and slider.bounding_box() == box
    assert live.locator("main").bounding_box()["y"] == top
    assert live.evaluate("(it => it.scrollWidth <= it.clientWidth)(document.getElementById('live-diff'))")


def test_the_changes_name_the_edit_lead_with_the_largest_and_outlast_a_reload(project, live):
    project.edit("game.spec.toml", SMASH, "Deal 18 damage")
    expect(live.locator("#live-changes li").first).to_have_text("Changed cards.smash.damage: 13 → 18")
    lines = live.locator("#live-changes li").all_inner_texts()
    assert f"{live.locator('td.moved').count()} numbers moved beyond noise." in lines
    moves = [re.search(r"policy = \w+: ([\d.]+) .*was ([\d.]+)", line) for line in lines]
    sizes = [abs(float(move[1]) - float(move[2])) for move in moves if move]
    assert len(sizes) > 2 and sizes == sorted(sizes, reverse=True)
    live.reload()
    expect(live.locator("#live-changes li")).to_have_text(lines)


def test_it_says_why_an_edit_is_never_played(project, live):
    project.edit("balance.toml", "troll = {}", "troll = { enemies = ['troll'], params.troll_hp = 60 }")
    project.edit("balance.toml", 'name = "elder troll",', 'name = "old troll", enemies = ["troll"],')
    expect(live.locator("tbody")).to_contain_text("old troll")
    project.edit("game.spec.toml", "troll_hp = 60", "troll_hp = 61")
    expect(live.locator("#live-changes")).to_contain_text("params.troll_hp is overwritten by every encounter")
    project.edit("game.spec.toml", "[enemies.troll]", "[enemies.imp]\nhp = 5\nmoves.bite.damage = 1\n[enemies.troll]")
    expect(live.locator("#live-changes")).to_contain_text("No game reads enemies.imp.hp")


def test_controls_follow_another_tab_and_stop_while_the_command_is_suspended(project, page):
    project.ashlab("new")
    command = [project.binary, "watch", "balance.toml"]
    with subprocess.Popen(command, cwd=project.folder, stdout=subprocess.PIPE, text=True) as watch:
        try:
            address, other = watch.stdout.readline().strip(), page.context.browser.new_page()
            for tab in (page, other):
                tab.goto(address)
                is_in(tab, "current")
            other.select_option("#live-chooser", "player.hp")
            other.get_by_role("slider").fill("40")
            expect(page.get_by_role("slider")).to_have_value("40")
            other.close()
            watch.send_signal(signal.SIGSTOP)
            is_in(page, "disconnected")
            expect(page.locator("#live-sliders")).to_have_attribute("inert", "")
        finally:
            watch.kill()


def test_a_report_that_never_arrives_counts_as_a_lost_connection(project, live):
    live.evaluate("""() => {
        const real = fetch;
        window.fetch = (path, request) => path !== "/" ? real(path, request) : new Promise((_, reject) =>
            request?.signal?.addEventListener("abort", reject));
    }""")
    project.edit("game.spec.toml", SMASH, "Deal 18 damage")
    is_in(live, "disconnected")
