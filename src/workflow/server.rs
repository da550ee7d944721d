//! A page's server, on loopback: the page, its state as it changes, and what the page asks for.

use std::io::{Read, Write};
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use tiny_http::{Header, Method, Request, Response, Server};

use crate::source::{Error, Result};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'";
/// A request for news waits this long for some. A page that hears nothing for much longer knows that it is cut off.
const PATIENCE: Duration = Duration::from_secs(2);
const MAX_BODY_BYTES: u64 = 1 << 20;
/// A file's own port is among these.
const PORTS: std::ops::Range<u16> = 20_000..30_000;

/// All that a page is told.
pub trait Site: Default + Serialize + Send + 'static {
    /// What is posted to `/NAME` is its variant `NAME`.
    type Wish: DeserializeOwned + Send;
    /// Whether it takes the token to read the state too.
    const IS_PRIVATE: bool;

    /// `server` is new at each start, so that a page can tell a restart.
    fn page(&self, server: &str) -> String;
}

/// A state, with its version.
#[derive(Default)]
pub struct Board<S>(Arc<(Mutex<(S, u64)>, Condvar)>);

impl<S> Clone for Board<S> {
    fn clone(&self) -> Self {
        Board(self.0.clone())
    }
}

impl<S> Board<S> {
    pub fn change(&self, change: impl FnOnce(&mut S)) {
        let mut state = self.0.0.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut state.0);
        state.1 += 1;
        self.0.1.notify_all();
    }

    /// The page hears of it with the next change.
    pub fn prepare(&self, change: impl FnOnce(&mut S)) {
        change(&mut self.0.0.lock().unwrap_or_else(PoisonError::into_inner).0);
    }

    /// Waits a while for a version other than the one that the page has.
    fn read<T>(&self, known: Option<u64>, read: impl FnOnce(&S, u64) -> T) -> T {
        let state = self.0.0.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.0.1.wait_timeout_while(state, PATIENCE, |state| Some(state.1) == known);
        let state = waited.unwrap_or_else(PoisonError::into_inner).0;
        read(&state.0, state.1)
    }
}

fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

fn answer<S: Site>(mut request: Request, port: u16, token: blake3::Hash, board: &Board<S>, wishes: &Sender<S::Wish>) {
    // A page of another site can reach loopback under a name of its own, so the name has to be ours.
    let is_ours =
        ["127.0.0.1", "localhost"].iter().any(|name| header(&request, "Host") == Some(&format!("{name}:{port}")));
    // Hashes compare in constant time.
    let has_token = header(&request, "X-Ashlab-Token").and_then(|text| text.parse().ok()) == Some(token);
    let (url, server) = (request.url().to_owned(), blake3::hash(token.as_bytes()).to_string());
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    let (status, kind, body) = match (request.method(), path) {
        _ if !is_ours => (403, "text/plain", "This page is served to localhost alone.".into()),
        (Method::Get | Method::Head, "/") => (200, "text/html", board.read(None, |state, _| state.page(&server))),
        (Method::Get, "/state") if has_token || !S::IS_PRIVATE => {
            let (mut state, version) = board.read(query.parse().ok(), |state, version| (json!(state), version));
            (state["version"], state["server"], state["has_token"]) = (version.into(), server.into(), has_token.into());
            (200, "application/json", state.to_string())
        }
        (Method::Post, _) | (Method::Get, "/state") if !has_token => {
            (403, "text/plain", "This needs the token in the address that ashlab printed.".into())
        }
        (Method::Post, _) => {
            let body = serde_json::from_reader::<_, Json>(request.as_reader().take(MAX_BODY_BYTES));
            match body.and_then(|body| serde_json::from_value(json!({ path.trim_start_matches('/'): body }))) {
                Ok(wish) => {
                    _ = wishes.send(wish);
                    (200, "application/json", Json::Null.to_string())
                }
                Err(error) => (400, "text/plain", error.to_string()),
            }
        }
        _ => (404, "text/plain", "There is only the page at /.".into()),
    };
    let kind = format!("{kind}; charset=utf-8");
    let headers = [
        ("Content-Type", &*kind),
        ("Cache-Control", "no-store"),
        ("Content-Security-Policy", POLICY),
        ("X-Content-Type-Options", "nosniff"),
    ];
    let headers = headers.into_iter().filter_map(|(field, value)| Header::from_bytes(field, value).ok());
    let response = Response::from_string(body).with_status_code(status).with_chunked_threshold(usize::MAX);
    // One write, since a second would wait 40 ms for the first to be acknowledged.
    let (response, mut bytes) = (headers.fold(response, Response::with_header), Vec::new());
    let is_head = *request.method() == Method::Head;
    _ = response.raw_print(&mut bytes, request.http_version().clone(), request.headers(), is_head, None);
    let mut writer = request.into_writer();
    _ = writer.write_all(&bytes).and_then(|()| writer.flush());
}

/// With no port, it takes the one that it took for this file before, if that is free.
/// The token is in the address that it gives, and in no answer, so that no other program can ask for it.
pub fn serve<S: Site>(file: &Path, port: Option<u16>, board: &Board<S>) -> Result<(String, Receiver<S::Wish>)> {
    let hash = crate::game::hash_text(&file.canonicalize().unwrap_or_default().to_string_lossy());
    let own = PORTS.start + (hash % PORTS.len() as u64) as u16;
    let ports = port.map_or(vec![own, own + 1, 0], |port| vec![port]);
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
    let (board, (wishes, wished)) = (board.clone(), channel());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let (board, wishes) = (board.clone(), wishes.clone());
            _ = std::thread::Builder::new().spawn(move || answer(request, port, token, &board, &wishes));
        }
    });
    Ok((format!("http://{}:{port}/#token={token}", Ipv4Addr::LOCALHOST), wished))
}
