import json
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from distributed import Client

MANIFEST = """format = 2
spec = "ash.spec.toml"
policies = "ash.policies.toml"
encounters = "ash.encounters.toml"
seeds = { from = 1, count = 3000 }
robustness = { shifts = 1, halvings = 0 }
knobs.k = { path = "cards.heavy.damage", set = { from = 10, to = 15 } }
metrics.hp = { kind = "paired", of = "player.hp / turns", along = "k" }
metrics.q = { kind = "quantiles", of = "dealt" }
metrics.games_played = "games"
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@contextmanager
def cluster(folder, tls=()):
    """A scheduler and two workers on loopback, in a folder that has none of the project's files."""
    folder.mkdir()
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", *tls]
    local += ["--protocol", "tls"] if tls else []

    def start(*words):
        return subprocess.Popen([sys.executable, "-m", "dask", *words, *local], cwd=folder, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0", "--scheduler-file", "s.json")]
    try:
        address = json.loads(wait_for(lambda: (folder / "s.json").exists() and (folder / "s.json").read_text()))[
            "address"
        ]
        processes += [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        if not tls:
            with Client(address) as client:
                client.wait_for_workers(2, timeout=120)
        yield address, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def book(project):
    project.copy("book").write("m.toml", MANIFEST)
    return project


def flags(project, address, binary=None):
    return ["m.toml", "--cluster", address, "--python", sys.executable, "--worker-binary", binary or project.binary]


def start_run(project, address):
    command = [project.binary, "run", *flags(project, address)]
    return subprocess.Popen(command, cwd=project.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def is_playing(worker):
    try:
        return any("work" in child.cmdline() for child in psutil.Process(worker.pid).children())
    except psutil.Error:
        return False


def output(project, out):
    return {file.name: file.read_bytes() for file in (project.folder / out / "m").iterdir() if file.name != "run.json"}


def test_a_worker_killed_in_mid_shard_changes_no_byte(book):
    book.ashlab("run", "m.toml", "--no-cache", "--out", "here")
    with cluster(book.folder / "far") as (address, _, worker, _), start_run(book, address) as run:
        wait_for(lambda: is_playing(worker))
        worker.kill()
        assert run.wait() == 0, run.stderr.read()
    assert output(book, "out") == output(book, "here")
    # All of it is cached, so the cluster is not needed again.
    book.ashlab("run", *flags(book, address))


def test_an_audit_and_a_patch_are_the_same_on_a_cluster(project):
    project.ashlab("new")
    few = ["game.spec.toml", "--json", "--no-cache", "--set", "seeds.count=60"]
    jobs = [["audit", *few], ["tune", *few, "--set", "policies.auto.effort=0"]]
    here = [project.ashlab(*job).stdout for job in jobs]
    assert '"fix"' in here[1]
    with cluster(project.folder / "far") as (address, *_):
        assert [project.ashlab(*job, *flags(project, address)[1:]).stdout for job in jobs] == here


def test_auto_learns_the_same_on_a_cluster(project):
    spec = """format = 2
kind = "battle"
rules = { draw = 3, energy = 2 }
player = { hp = 30, deck = { jab = 4, duck = 4 } }
cards = { jab = { cost = 1, damage = 6 }, duck = { cost = 1, block = 5 } }
enemies.ogre = { hp = 50, moves.club.damage = { from = 4, to = 12 } }
"""
    manifest = """format = 2
spec = "g.spec.toml"
seeds.count = 100
policies.auto = { kind = "auto", effort = 4 }
metrics.hp = { kind = "mean", of = "player.hp" }
"""
    project.write("g.spec.toml", spec)
    project.write("m.toml", manifest)
    project.write("counted", f'#!/bin/sh\necho "$1" >> {project.folder}/calls\nexec {project.binary} "$@"')
    (project.folder / "counted").chmod(0o755)
    here = project.results("m.toml", "--no-cache")
    with cluster(project.folder / "far") as (address, *_):
        far = flags(project, address, str(project.folder / "counted"))
        assert project.results(*far, "--no-cache", "--jobs", "1") == here
    # The fights alone would be a few tasks.
    assert (project.folder / "calls").read_text().count("work") > 50


def test_every_shipped_card_game_gives_the_same_on_a_cluster(project):
    games = {"ironclad": "sources", "minions": "meta", "market": "seats", "party": "bridge"}
    with cluster(project.folder / "far") as (address, *_):
        for game, manifest in games.items():
            project.copy(game).write("m.toml", f"format = 2\nextends = '{manifest}.toml'\nseeds.count = 10")
            here = project.results("m.toml", "--no-cache")
            assert project.results(*flags(project, address), "--no-cache") == here


def test_long_answers_that_come_at_once_stay_whole():
    driver = Path(__file__).parents[2] / "src/simulate/cluster.py"
    program = f"""import runpy, threading
say = runpy.run_path({str(driver)!r})["say"]
for letter in "abcd" * 5:
    threading.Thread(target=say, args=[letter * 1_000_000]).start()
"""
    lines = subprocess.run([sys.executable, "-u", "-c", program], capture_output=True, check=True).stdout.split()
    assert [len(set(line)) for line in lines] == [1] * 20


def test_a_shard_that_is_answered_twice_counts_once(book):
    book.edit("m.toml", "3000", "300")
    book.ashlab("run", "m.toml", "--no-cache", "--out", "here")
    # A stand-in for the driver, which plays each task twice and passes on both answers.
    twice = f"""#!/bin/sh
echo threads 2
while read -r name task; do
  for _ in 1 2; do echo "done $name $(echo "$task" | {book.binary} work)"; done
done"""
    book.write("twice", twice)
    (book.folder / "twice").chmod(0o755)
    book.ashlab("run", "m.toml", "--cluster", "none", "--python", "./twice")
    assert output(book, "out") == output(book, "here")


def test_another_version_is_refused_and_a_dead_scheduler_ends_the_run(book):
    book.ashlab("run", "m.toml", "--set", "seeds.count=10")
    earlier = output(book, "out")
    book.write("old", "#!/bin/sh\n[ $1 = --version ] && echo ashlab 0.0.1 || sleep 5")
    (book.folder / "old").chmod(0o755)
    with cluster(book.folder / "far") as (address, scheduler, worker, _):
        assert "has ashlab 0.0.1" in book.ashlab("run", *flags(book, address, book.folder / "old"), exits=3).stderr
        book.edit("m.toml", "3000", "3_000_000")
        with start_run(book, address) as run:
            wait_for(lambda: is_playing(worker))
            scheduler.kill()
            assert run.wait(timeout=120) == 3 and "cluster failed" in run.stderr.read()
    assert "cannot reach the scheduler" in book.ashlab("run", *flags(book, address), exits=3).stderr
    assert output(book, "out") == earlier


def test_tls_settings_are_passed_through(book):
    cert, key = str(book.folder / "cert.pem"), str(book.folder / "key.pem")
    new = [shutil.which("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*new, "-keyout", key, "-out", cert], check=True, capture_output=True)
    tls = ["--tls-ca-file", cert, "--tls-cert", cert, "--tls-key", key]
    book.edit("m.toml", "3000", "100")
    with cluster(book.folder / "far", tls) as (address, *_):
        assert address.startswith("tls://")
        book.ashlab("run", *flags(book, address), exits=3)
        assert book.results(*flags(book, address), *tls)["fights"] == 6 * 48 * 100


@pytest.mark.parametrize(
    ("pretence", "said"),
    [
        ("import platform; platform.python_version = lambda: '3.0.1'", "this machine has 3.0.1"),
        ("import distributed, importlib.metadata as m; m.version = lambda _: '2023.1.0'", "it needs 2024.1 or later"),
    ],
)
def test_versions_are_checked_before_any_work_is_sent(book, pretence, said):
    book.write("other", f'#!/bin/sh\nsource=$2; shift 2\nexec {sys.executable} -c "{pretence}\n$source" "$@"')
    (book.folder / "other").chmod(0o755)
    with cluster(book.folder / "far") as (address, *_):
        assert said in book.ashlab("run", "m.toml", "--cluster", address, "--python", "./other", exits=3).stderr
