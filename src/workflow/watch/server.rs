//! The live page's server, on loopback: the report, its state, and the two things that a designer can ask for.

use std::io::Read;
use std::net::Ipv4Addr;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Number, Value as Json};
use tiny_http::{Header, Method, Request, Response, Server};

use crate::source::{Error, Result};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'";
const BLANK: &str = "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\"><link rel=\"icon\" href=\"data:,\"><title>ashlab</title><body>";
const STYLE: &str = include_str!("../../../templates/live/live.css");
const SCRIPT: &str = concat!(
    include_str!("../../../templates/live/panel.js"),
    include_str!("../../../templates/live/changes.js"),
    include_str!("../../../templates/live/sliders.js"),
    include_str!("../../../templates/live/follow.js"),
);
/// A request for news waits this long for some.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_BODY_BYTES: u64 = 1 << 20;

/// By path, as `--set` takes it.
pub type Numbers = IndexMap<String, Number>;

pub enum Wish {
    Try(Numbers),
    /// Only if these are still the numbers that are tried.
    Write(Numbers),
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Running,
    /// Still running, with an answer from fewer seeds.
    Rough,
    Current,
    Error,
}

/// All that the page is told.
#[derive(Default, Serialize)]
pub struct State {
    version: u64,
    /// It is new at each start, so that a page can tell a restart.
    server: String,
    pub phase: Phase,
    pub progress: String,
    pub error: String,
    #[serde(skip)]
    pub report: String,
    /// It rises with each report.
    pub edition: u64,
    /// Whether the report is of a whole run of the files as they are saved.
    pub is_saved: bool,
    pub is_simulated: bool,
    pub numbers: Numbers,
    pub may_try: bool,
    pub tried: Numbers,
    pub diff: String,
    pub remarks: Vec<String>,
    /// To be shown if nothing has moved.
    pub why_still: Vec<String>,
    pub words: IndexMap<&'static str, &'static str>,
}

#[derive(Clone, Default)]
pub struct Board(Arc<(Mutex<State>, Condvar)>);

impl Board {
    pub fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.0.0.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut state);
        state.version += 1;
        self.0.1.notify_all();
    }

    /// Waits a while for a version other than the one that the page has.
    fn read<T>(&self, known: Option<u64>, read: impl FnOnce(&State) -> T) -> T {
        let state = self.0.0.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.0.1.wait_timeout_while(state, PATIENCE, |state| Some(state.version) == known);
        read(&waited.unwrap_or_else(PoisonError::into_inner).0)
    }
}

fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

fn page(state: &State) -> String {
    let report = if state.report.is_empty() { BLANK } else { &state.report };
    let marks = format!("data-edition=\"{}\" data-server=\"{}\"", state.edition, state.server);
    format!("{report}<style>{STYLE}</style><script type=\"module\" id=\"live-script\" {marks}>{SCRIPT}</script>")
}

fn answer(mut request: Request, port: u16, token: blake3::Hash, board: &Board, wishes: &Sender<Wish>) {
    // A page of another site can reach loopback under a name of its own, so the name has to be ours.
    let is_ours =
        ["127.0.0.1", "localhost"].iter().any(|name| header(&request, "Host") == Some(&format!("{name}:{port}")));
    // Hashes compare in constant time.
    let has_token = header(&request, "X-Ashlab-Token").and_then(|text| text.parse().ok()) == Some(token);
    let url = request.url().to_owned();
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    let (status, kind, body) = match (request.method(), path) {
        _ if !is_ours => (403, "text/plain", "This report is served to localhost alone.".into()),
        (Method::Get | Method::Head, "/") => (200, "text/html", board.read(None, page)),
        (Method::Get, "/state") => {
            let mut state = board.read(query.parse().ok(), |state| serde_json::json!(state));
            state["has_token"] = has_token.into();
            (200, "application/json", state.to_string())
        }
        (Method::Post, "/try" | "/write") if !has_token => {
            (403, "text/plain", "This needs the token in the address that `ashlab watch` printed.".into())
        }
        (Method::Post, "/try" | "/write") => match serde_json::from_reader(request.as_reader().take(MAX_BODY_BYTES)) {
            Ok(numbers) => {
                _ = wishes.send(if path == "/try" { Wish::Try(numbers) } else { Wish::Write(numbers) });
                (200, "application/json", Json::Null.to_string())
            }
            Err(error) => (400, "text/plain", error.to_string()),
        },
        _ => (404, "text/plain", "There is only the report, at /.".into()),
    };
    let kind = format!("{kind}; charset=utf-8");
    let headers = [
        ("Content-Type", &*kind),
        ("Cache-Control", "no-store"),
        ("Content-Security-Policy", POLICY),
        ("X-Content-Type-Options", "nosniff"),
    ];
    let headers = headers.into_iter().filter_map(|(field, value)| Header::from_bytes(field, value).ok());
    _ = request.respond(headers.fold(Response::from_string(body).with_status_code(status), Response::with_header));
}

/// Listens on the first of these ports that is free. The port 0 stands for any.
/// The token is in the address that it gives, and in no answer, so that no other program can ask for it.
pub fn serve(ports: &[u16], board: &Board) -> Result<(String, Receiver<Wish>)> {
    let refuse = |error: &dyn std::fmt::Display| {
        Error::failure(format!("cannot listen on the port {}: {error}", ports[0]), "give another `--port`")
    };
    let listen = |port: &u16| Server::http((Ipv4Addr::LOCALHOST, *port));
    let server = ports[1..]
        .iter()
        .fold(listen(&ports[0]), |server, port| server.or_else(|_| listen(port)))
        .map_err(|error| refuse(&error))?;
    let (port, mut secret) = (server.server_addr().to_ip().map_or(0, |address| address.port()), [0; 32]);
    getrandom::fill(&mut secret).map_err(|error| refuse(&error))?;
    let token = blake3::Hash::from_bytes(secret);
    board.change(|state| state.server = blake3::hash(&secret).to_string());
    let (board, (wishes, wished)) = (board.clone(), channel());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let (board, wishes) = (board.clone(), wishes.clone());
            _ = std::thread::Builder::new().spawn(move || answer(request, port, token, &board, &wishes));
        }
    });
    Ok((format!("http://{}:{port}/#token={token}", Ipv4Addr::LOCALHOST), wished))
}
