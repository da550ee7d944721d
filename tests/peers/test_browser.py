import http.client
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.requests, errors = [], []
        page.on("request", lambda request: page.requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
        assert not errors


@pytest.fixture
def watched(project):
    command = [project.binary, "watch", "5.3-diversity.toml"]
    with subprocess.Popen(command, cwd=project.copy("book").folder, stdout=subprocess.PIPE, text=True) as watch:
        yield watch.stdout.readline().strip()
        watch.terminate()


def test_a_report_sorts_picks_and_replays_offline(project, page):
    project.ashlab("new")
    project.ashlab("run")
    address = (project.folder / "out/balance/report.html").as_uri()
    page.goto(address)

    head = page.locator("thead th", has_text="careful")
    for descending in [False, True]:
        head.click()
        rates = [float(text.split()[0]) for text in page.locator("tbody td:last-child").all_inner_texts()]
        assert len(set(rates)) > 5 and rates == sorted(rates, reverse=descending)

    page.get_by_label("smash_damage").select_option("12")
    assert page.locator("tbody tr:visible th:first-child").all_inner_texts() == ["12", "12"]
    tall = page.locator("svg").bounding_box()["height"]
    page.get_by_label("encounter").select_option("elder troll")
    page.get_by_label("policy").select_option("careful")
    assert page.locator("tbody td:visible").count() == 1 and page.locator("svg g:visible").count() == 1
    assert page.locator("svg").bounding_box()["height"] < 0.6 * tall

    expect(page.locator("details pre").first).to_be_hidden()
    page.locator("summary").first.click()
    assert "plays Strike" in page.locator("details pre:visible").inner_text()

    paper = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(paper)
    page.click("#theme")
    assert page.evaluate(paper) != light
    page.emulate_media(media="print")
    assert page.evaluate(paper) == light
    assert page.requests == [address]


def test_watch_reloads_after_an_edit_and_recovers_from_a_broken_one(project, watched, page):
    page.goto(watched)
    expect(page.locator("tbody")).to_contain_text("14703297")
    project.edit("ash.spec.toml", "damage = 6", "damage = 8")
    expect(page.locator("tbody")).not_to_contain_text("14703297")

    project.edit("ash.spec.toml", "damage = 8", "damage = '<b>'")
    expect(page.get_by_role("alert")).to_contain_text("damage = '<b>'")
    expect(page.locator("table")).to_be_attached()

    # Many editors save by putting a new file in the old one's place.
    project.write("new", (project.folder / "ash.spec.toml").read_text().replace("'<b>'", "6"))
    (project.folder / "new").replace(project.folder / "ash.spec.toml")
    expect(page.locator("tbody")).to_contain_text("14703297")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert set(page.requests) == {watched}


def test_watch_serves_only_the_report_and_only_to_localhost(watched):
    port = urlsplit(watched).port

    def status(path, host):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse().status

    ours = f"localhost:{port}"
    assert [status(path, ours) for path in ["/", "/ash.spec.toml", "/../ash.spec.toml"]] == [200, 404, 404]
    assert [status("/", host) for host in [f"example.com:{port}", f"localhost.example.com:{port}"]] == [403, 403]
