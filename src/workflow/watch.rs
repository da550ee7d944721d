//! Serves a report on loopback, and runs it again whenever a file that it reads is saved.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tiny_http::{Header, Method, Request, Response, Server};

use crate::experiment::Overrides;
use crate::render::{Format, escape};
use crate::source::work::set_cancelled;
use crate::source::{Error, Origin, Result};

const POLL: Duration = Duration::from_millis(50);
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'";
const BLANK: &str = "<!doctype html><meta charset=\"utf-8\"><link rel=\"icon\" href=\"data:,\"><title>ashlab</title>";
const ERROR_STYLE: &str = "position:fixed;inset:0 0 auto;z-index:9;max-height:60vh;overflow:auto;margin:0;padding:1rem;background:#400;color:#fff";

pub struct Watch {
    pub address: SocketAddr,
    /// The page, and a tag that changes with it.
    page: Arc<Mutex<(String, String)>>,
}

fn answer(request: Request, port: u16, (page, tag): (String, String)) {
    let host = request.headers().iter().find(|header| header.field.equiv("Host")).map(|header| header.value.as_str());
    // A page of another site can reach loopback under a name of its own, so the name has to be ours.
    let is_ours = ["127.0.0.1", "localhost"].iter().any(|name| host == Some(&format!("{name}:{port}")));
    let (status, body) = match (request.method(), request.url()) {
        _ if !is_ours => (403, "This report is served to localhost alone.".into()),
        (Method::Get | Method::Head, "/") => (200, page),
        _ => (404, "There is only the report, at /.".into()),
    };
    let headers = [
        ("Content-Type", "text/html; charset=utf-8"),
        ("Cache-Control", "no-store"),
        ("Content-Security-Policy", POLICY),
        ("ETag", &tag),
    ];
    let headers = headers.into_iter().filter_map(|(field, value)| Header::from_bytes(field, value).ok());
    _ = request.respond(headers.fold(Response::from_string(body).with_status_code(status), Response::with_header));
}

/// Cancels some work as soon as a file that it has read is saved again.
fn until_stale<T>(origin: &Origin, work: impl FnOnce() -> T) -> T {
    let (running, ended) = channel::<()>();
    let result = std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                set_cancelled(origin.has_changed());
            }
        });
        let _running = running;
        work()
    });
    set_cancelled(false);
    result
}

impl Watch {
    /// The port 0 stands for any free one.
    pub fn serve(port: u16) -> Result<Watch> {
        let server = Server::http((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            Error::failure(format!("cannot listen on the port {port}: {error}"), "give another `--port`")
        })?;
        let port = server.server_addr().to_ip().map_or(port, |address| address.port());
        let watch = Watch { address: (Ipv4Addr::LOCALHOST, port).into(), page: Arc::default() };
        watch.show(&format!("{BLANK}<p>Running…</p>"));
        let page = watch.page.clone();
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let shown = page.lock().unwrap_or_else(PoisonError::into_inner).clone();
                answer(request, port, shown);
            }
        });
        Ok(watch)
    }

    fn show(&self, page: &str) {
        let tag = format!("\"{}\"", crate::game::hash_text(page));
        let script = format!(
            "<script>setInterval(() => fetch('/', {{ method: 'HEAD' }}).then(now => now.headers.get('ETag') === '{tag}' || location.reload(), () => {{}}), 200)</script>"
        );
        *self.page.lock().unwrap_or_else(PoisonError::into_inner) = (format!("{page}{script}"), tag);
    }

    /// `make_page` runs the experiment, and `tell` hears how each run went.
    pub fn follow(
        &self,
        overrides: &Overrides,
        make_page: impl Fn(&Overrides) -> Result<Vec<u8>>,
        tell: impl Fn(Result<Duration>),
    ) -> ! {
        let mut last_good = BLANK.to_owned();
        loop {
            // An external game starts afresh too, since its code may be what was edited.
            let mut overrides = overrides.reading_from(Origin::default());
            overrides.programs = overrides.programs.map(|_| Arc::default());
            let start = Instant::now();
            let page = until_stale(&overrides.origin, || make_page(&overrides));
            match page {
                Ok(page) => {
                    last_good = String::from_utf8_lossy(&page).into();
                    self.show(&last_good);
                    tell(Ok(start.elapsed()));
                }
                Err(_) if overrides.origin.has_changed() => {}
                Err(error) => {
                    let lines: Vec<String> = error.to_string().lines().map(|line| escape(line, Format::Html)).collect();
                    self.show(&format!(
                        "{last_good}<pre id=\"error\" role=\"alert\" style=\"{ERROR_STYLE}\">{}</pre>",
                        lines.join("\n")
                    ));
                    tell(Err(error));
                }
            }
            while !overrides.origin.has_changed() {
                std::thread::sleep(POLL);
            }
        }
    }
}
