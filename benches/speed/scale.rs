//! The cache, growth, limits, the cluster, and `watch`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::{Bench, OWN_TICKS, ROUNDS, Stopwatch, peak_megabytes, race, ticks_in_seconds, words};

const ASH: &str = "spec = '@/book/ash.spec.toml'\npolicies.greedy.rules = [{ prefer = 'card.damage' }]\n";
const PROBE: &str = "metrics.turns = { kind = 'mean', of = 'turns' }";

/// It is ended when dropped.
struct Helper(Child);

impl Drop for Helper {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

impl Bench {
    fn forget(&self) -> Command {
        words(&[&"rm", &"-rf", &self.scratch.path().join("out/.cache")])
    }

    /// Writes the spec of a run with these floors, and gives the start of a manifest for it.
    fn corridor(&self, floors: &str) -> String {
        let name = format!("{}.spec.toml", blake3::hash(floors.as_bytes()));
        let spec = format!(
            "format = 2\nkind = 'battle'\nplayer = {{ hp = 30, deck.jab = 5 }}\ncards.jab = {{ cost = 1, damage = 6 }}
            enemies.rat = {{ hp = 30, moves.cower.block = 2 }}\npools.loot.any.cards = 'true'\nacts.a.floors = [{floors}]"
        );
        std::fs::write(self.scratch.path().join(&name), spec).unwrap();
        format!("spec = '{name}'\npolicies.p.rules = [{{}}]\nmetrics.won = 'wins'\n")
    }

    pub fn cache(&self) {
        for (name, manifest) in
            [("a long run", self.grid(200_000, PROBE)), ("section 8.2", self.experiment("book/8.2-mapping.toml"))]
        {
            let [plain, _, cold, warm] = race(
                ROUNDS,
                [self.ashlab(&manifest, 2), self.forget(), self.cached(&manifest, 2), self.cached(&manifest, 2)],
            );
            println!(
                "cache, {name}: {plain:.2} s without; cold {:+.1}% (under 5); again {:.1}% (under 5)",
                100.0 * (cold / plain - 1.0),
                100.0 * warm / plain
            );
        }
    }

    pub fn growth(&self) {
        let cells = |count: u64| {
            self.manifest(&format!("cells-{count}"), &format!("{ASH}seeds.count = 100\nknobs.k = {{ path = 'params.enemy_hp', set = {{ from = 1, to = {count} }} }}\nmetrics.won = 'sum(wins over k)'"))
        };
        let cards = |count: u64| {
            let more: String =
                (0..count).map(|id| format!("c{id} = {{ cost = {}, damage = {} }}\n", id % 3, id % 17)).collect();
            let spec = std::fs::read_to_string(self.root.join("templates/new/game.spec.toml"))
                .unwrap()
                .replace("[cards]\n", &format!("[cards]\n{more}"));
            std::fs::write(self.scratch.path().join(format!("{count}.spec.toml")), spec).unwrap();
            let knob = "knobs.c = { each = 'cards', add = { 'player.deck.{c}' = 1 } }";
            self.manifest(&format!("cards-{count}"), &format!("spec = '{count}.spec.toml'\npolicies.p.rules = [{{}}]\nseeds.count = 500\n{knob}\nmetrics.won = 'wins'"))
        };
        let floors = |count: u64| {
            let run = self.corridor(&format!("{{ times = {count}, fight = ['rat'] }}"));
            self.manifest(&format!("floors-{count}"), &format!("{run}seeds.count = 2000"))
        };
        for (what, pair) in [
            ("floors", [90, 900].map(floors)),
            ("seeds", [100_000, 1_000_000].map(|seeds| self.grid(seeds, ""))),
            ("cells", [2000, 20_000].map(cells)),
            ("cards", [200, 2000].map(cards)),
        ] {
            let [small, large] = race(ROUNDS, pair.each_ref().map(|manifest| self.ashlab(manifest, 2)));
            println!("ten times the {what}: {small:.2} s to {large:.2} s, {:.1}x (at most 12)", large / small);
        }
    }

    pub fn large(&self) {
        let knob =
            |name: &str| format!("knobs.{name} = {{ path = 'params.{name}', set = {{ from = 1, to = 100 }} }}\n");
        let knobs = ["enemy_hp", "enemy_attack", "player_hp"].map(knob).concat();
        let million =
            self.manifest("million", &format!("{ASH}seeds.count = 16\n{knobs}metrics.rate.kind = 'win_rate'"));
        for (what, manifest) in [("a billion fights", self.grid(21_000_000, "")), ("a million cells", million)] {
            let (start, peak) = (Stopwatch::start(), peak_megabytes(self.cached(&manifest, 2)));
            println!("{what}: {:.0} processor seconds, {peak:.0} MB (under 1,000)", start.seconds());
        }
    }

    pub fn limits(&self) {
        let file = |name: &str, text: String| std::fs::write(self.scratch.path().join(name), text).unwrap();
        let range = |to: u64| format!("{{ from = 1, to = {to} }}");
        let fight = |key: &str, value: &str| {
            format!("{ASH}seeds.count = 1\nmetrics.won = 'wins'\nknobs.k = {{ path = '{key}', set = [{value}] }}")
        };
        file("wide.csv", format!("{}\n", ["1"; 2000].join(",")).repeat(1001));
        file(
            "deep.efg",
            format!(
                "EFG 2 R \"\" {{ \"a\" }}\n{}t \"\" 1 \"\" {{ 1 }}",
                "c \"\" 1 \"\" { \"a\" 1 } 0\n".repeat(100_000)
            ),
        );
        file("big.spec.toml", "format = 2\nkind = 'board'\nrow = { width = 99, height = 99, length = 5 }".into());
        file("log.csv", (0..2000).fold("a,b\n".to_owned(), |log, row| log + &format!("{row},{row}\n")));
        let roll = |roll: &str| format!("metrics.r = {{ kind = 'dice', roll = '{roll}' }}");
        let draws = |keys: &str| format!("metrics.d = {{ kind = 'draw_odds', hand = 7, want = 'g0 > 1', {keys} }}");
        let groups = |count: usize| Vec::from_iter((0..count).map(|nth| format!("groups.g{nth} = 50"))).join(", ");
        let cases = [
            ("floors", self.corridor("{ times = 2000, fight = ['rat'] }") + "seeds.count = 1"),
            ("an audit's games", format!("{ASH}seeds.count = 2_000_000\nmetrics.w.kind = 'worth'")),
            ("dice", roll("2000d6")),
            ("sides", roll("d20000")),
            ("a roll's results", roll("1000d1000")),
            ("a roll's steps", roll("1000d100kh500")),
            ("a deck to draw from", draws("deck = 2000, groups.g0 = 4")),
            ("groups of cards", draws(&format!("deck = 1000, {}", groups(13)))),
            ("hands", draws(&format!("deck = 1000, turns = 200, {}", groups(12)))),
            ("a log's groups", "data.l = { file = 'log.csv', by = ['a', 'b'] }".into()),
            (
                "ratings",
                format!(
                    "data = {{ a.values = {0}, b.values = {0} }}\nmetrics.x = {{ kind = 'ratings', wins = 'a', games = 'a + b', rows = 'a', columns = 'b' }}",
                    range(1501)
                ),
            ),
            ("a file", format!("# {}", "x".repeat(17 << 20))),
            ("nesting", format!("metrics.x = {}{}", "[".repeat(100_000), "]".repeat(100_000))),
            ("a formula's depth", format!("metrics.x = '{}1{}'", "(".repeat(100_000), ")".repeat(100_000))),
            ("a formula's parts", format!("metrics.x = '1 in [{}]'", ["1"; 200_000].join(","))),
            ("extends", "extends = 'limit.toml'".into()),
            ("dimensions", (0..65).map(|id| format!("data.d{id}.values = [1]\n")).collect()),
            ("labels", format!("data.d.values = {}", range(2_000_000))),
            ("cells", format!("data = {{ a.values = {0}, b.values = {0} }}\nmetrics.x = 'a + b'", range(10_000))),
            ("seeds", format!("{ASH}seeds.count = 100_000_000_000\nmetrics.won = 'wins'")),
            (
                "fights",
                format!(
                    "{ASH}seeds.count = 10_000_000_000\nmetrics.won = 'wins'\nknobs.k = {{ path = 'params.enemy_hp', set = {} }}",
                    range(1000)
                ),
            ),
            ("an amount", fight("params.enemy_hp", "2_000_000_000_000")),
            ("cards", fight("player.deck.jab", "20_000")),
            ("turns", fight("params.turn_limit", "200_000")),
            ("units", format!("{ASH}seeds.count = 1\nencounters.e.enemies = [{}]", ["'foe'"; 40].join(","))),
            ("a sheet", "data.s = { file = 'wide.csv', grid = ['a', 'b'] }".into()),
            (
                "nash",
                format!(
                    "data = {{ a.values = {0}, b.values = {0} }}\nmetrics.x = {{ kind = 'nash', of = 'a - b', rows = 'a', columns = 'b' }}",
                    range(1001)
                ),
            ),
            ("a chart", format!("data.a.values = {}\nfigures.f = {{ kind = 'line', of = 'a' }}", range(60_000))),
            ("a board", "spec = 'big.spec.toml'".into()),
            ("a tree's depth", "spec = 'deep.efg'".into()),
            ("simulations", format!("{ASH}policies.m = {{ kind = 'mcts', simulations = 20_000_000 }}")),
            ("a walk's memory", "spec = '@/poker/holdem.spec.toml'\nmetrics.s.kind = 'cfr'".into()),
            ("draws at once", self.corridor("{ offer.from.loot = 2000 }") + "seeds.count = 1"),
        ];
        let times = cases.iter().map(|(what, body)| {
            let (command, start) = (self.ashlab(&self.manifest("limit", body), 2), Instant::now());
            let ran = words(&[&"sh", &"-c", &"ulimit -v 1000000; exec \"$@\"", &"sh", &command.get_program()])
                .args(command.get_args())
                .output()
                .unwrap();
            assert_eq!(ran.status.code(), Some(2), "{what}: {:.2000}", String::from_utf8_lossy(&ran.stderr));
            (start.elapsed().as_secs_f64(), what)
        });
        let (seconds, what) = times.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!(
            "{} limits refused under a cap of 1 GB; the slowest, {what}, in {seconds:.2} s (under 1)",
            cases.len()
        );
    }

    pub fn cluster(&self) {
        let file = self.scratch.path().join("scheduler.json");
        let dask = |role: &[&str]| {
            let mut command = words(&[&"python3", &"-m", &"dask"]);
            command
                .args(role)
                .args([
                    "--host",
                    "127.0.0.1",
                    "--no-dashboard",
                    "--dashboard-address",
                    "127.0.0.1:0",
                    "--scheduler-file",
                ])
                .arg(&file);
            Helper(command.stderr(Stdio::null()).spawn().unwrap())
        };
        let worker = ["worker", "--nthreads", "1", "--no-nanny"];
        let helpers = [dask(&["scheduler", "--port", "0"]), dask(&worker), dask(&worker)];
        std::thread::sleep(Duration::from_secs(8));
        let about: serde_json::Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        let remote = |manifest: &std::path::Path| {
            let mut command = self.ashlab(manifest, 2);
            command.args([
                "--cluster",
                about["address"].as_str().unwrap(),
                "--worker-binary",
                env!("CARGO_BIN_EXE_ashlab"),
            ]);
            command
        };
        let [sample] = race(2, [self.ashlab(&self.grid(50_000, PROBE), 2)]);
        let minute = self.grid((50_000.0 * 60.0 / sample) as u64, PROBE);
        let [here, there] = race(1, [self.ashlab(&minute, 2), remote(&minute)]);
        println!(
            "two workers: {there:.1} s, two threads {here:.1} s: {:.0}% of the speed (at least 85)",
            100.0 * here / there
        );

        // A search policy makes each cell a task.
        const TASKS: u32 = 500;
        let body = format!(
            "{ASH}policies.m = {{ kind = 'mcts', simulations = 0 }}\nseeds.count = 1\nmetrics.won = 'wins'\nknobs.k = {{ path = 'params.enemy_hp', set = {{ from = 1, to = {} }} }}",
            TASKS / 2
        );
        let busy = || ticks_in_seconds(&helpers[0].0.id().to_string(), OWN_TICKS);
        let (before, [seconds]) = (busy(), race(1, [remote(&self.manifest("tasks", &body))]));
        let [scheduler, all] = [busy() - before, 2.0 * seconds].map(|seconds| 1000.0 * seconds / f64::from(TASKS));
        println!("an empty task: {scheduler:.1} ms of the scheduler's time, and {all:.0} ms of a core in all");
    }

    pub fn slider(&self) {
        let script = self.root.join("benches/speed/time_slider.py");
        print!(
            "{}",
            super::output(&mut words(&[
                &"python3",
                &script,
                &env!("CARGO_BIN_EXE_ashlab"),
                &self.scratch.path().join("slider")
            ]))
        );
    }

    pub fn play(&self) {
        let (script, scratch) = (self.root.join("benches/speed/time_play.py"), self.scratch.path().join("play"));
        let experiments = self.root.join("experiments");
        let mut command = words(&[&"python3", &script, &env!("CARGO_BIN_EXE_ashlab"), &scratch, &experiments]);
        print!("{}", super::output(&mut command));
    }

    pub fn watch(&self) {
        let copy = self.scratch.path().join("book");
        super::output(&mut words(&[&"cp", &"-r", &self.experiment("book"), &copy]));
        let mut watch = Helper(
            words(&[&env!("CARGO_BIN_EXE_ashlab"), &"watch", &copy.join("5.3-diversity.toml")])
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        let address = BufReader::new(watch.0.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap()
            .replace("http:", "")
            .replace('/', "");
        let page = || {
            let (mut stream, mut text) = (std::net::TcpStream::connect(&address).unwrap(), String::new());
            write!(stream, "GET / HTTP/1.0\r\nHost: {address}\r\n\r\n").unwrap();
            stream.read_to_string(&mut text).unwrap();
            text.split_once("\r\n\r\n").unwrap().1.to_owned()
        };
        let (spec, mut slowest) = (std::fs::read_to_string(copy.join("ash.spec.toml")).unwrap(), 0.0_f64);
        for damage in 7..7 + ROUNDS {
            std::thread::sleep(Duration::from_millis(730));
            let (before, start) = (page(), Instant::now());
            std::fs::write(copy.join("ash.spec.toml"), spec.replace("damage = 6", &format!("damage = {damage}")))
                .unwrap();
            while page() == before {
                std::thread::sleep(Duration::from_millis(5));
            }
            slowest = slowest.max(start.elapsed().as_secs_f64());
        }
        println!("watch, section 5.3: served {slowest:.2} s after a save at worst (under 1)");
    }
}
