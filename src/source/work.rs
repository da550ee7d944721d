//! Long work says here how far it has come, and learns here that it is no longer wanted. One command runs at a time, so both are the process's.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::{Error, Problem};

static LATEST: Mutex<Option<Activity>> = Mutex::new(None);
static IS_CANCELLED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub struct Activity {
    /// What is counted, such as "states solved".
    pub what: &'static str,
    pub done: u64,
    /// Where it ends, or is refused.
    pub budget: u64,
}

#[derive(Debug)]
pub struct Cancelled;

impl From<Cancelled> for Problem {
    fn from(_: Cancelled) -> Problem {
        Problem::new("the run was cancelled", "run it again")
    }
}

impl From<Cancelled> for Error {
    fn from(cancelled: Cancelled) -> Error {
        Problem::from(cancelled).maybe_at(None)
    }
}

#[inline]
pub fn check_wanted() -> Result<(), Cancelled> {
    if IS_CANCELLED.load(Ordering::Relaxed) { Err(Cancelled) } else { Ok(()) }
}

/// It never waits, so any thread may call it every millisecond or so.
pub fn report(what: &'static str, done: u64, budget: u64) -> Result<(), Cancelled> {
    if let Ok(mut latest) = LATEST.try_lock() {
        *latest = Some(Activity { what, done, budget });
    }
    check_wanted()
}

/// The latest report since this was last asked.
pub fn take_latest() -> Option<Activity> {
    LATEST.lock().unwrap_or_else(PoisonError::into_inner).take()
}

pub fn set_cancelled(is_cancelled: bool) {
    IS_CANCELLED.store(is_cancelled, Ordering::Relaxed);
}
