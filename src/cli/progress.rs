//! Progress on standard error, once work has taken two seconds: a bar on a terminal, and now and then a line anywhere else.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressStyle};

use super::remark;
use crate::render::{Format, escape};
use crate::simulate::Progress;
use crate::source::Result;
use crate::source::work::{Activity, check_wanted, take_latest};

const QUIET: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(200);
/// An activity that is not heard of again is shown for so long. A round of a large learning outlasts many ticks.
const LINGERING: Duration = Duration::from_secs(5);
const BETWEEN_LINES: Duration = Duration::from_secs(10);

struct Status {
    start: Instant,
    name: Mutex<String>,
    fights: AtomicU64,
    planned_fights: u64,
    pace: Mutex<Option<Pace>>,
}

/// Of the activity at hand.
struct Pace {
    /// When it was first heard of, and how far it was then.
    since: Instant,
    first: u64,
    latest: Activity,
}

/// To the end of an activity's budget, at the pace so far. One that has gone back is another of its kind.
fn time_left(pace: &mut Option<Pace>, activity: Activity, now: Instant) -> Option<Duration> {
    pace.take_if(|Pace { latest, .. }| latest.budget != activity.budget || latest.done > activity.done);
    let pace = pace.get_or_insert(Pace { since: now, first: activity.done, latest: activity });
    pace.latest = activity;
    let to_come = activity.budget.saturating_sub(activity.done) as f64 / (activity.done - pace.first) as f64;
    Duration::try_from_secs_f64((now - pace.since).as_secs_f64() * to_come).ok()
}

/// It ends, and clears itself, when dropped.
pub struct Bar {
    status: Arc<Status>,
    drawn: ProgressBar,
    /// Dropping the sender stops the thread.
    ticker: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Status {
    fn text(&self, activity: Option<Activity>) -> String {
        let (fights, planned, elapsed) =
            (self.fights.load(Ordering::Relaxed), self.planned_fights, self.start.elapsed());
        let mut parts = vec![format!("{} s", elapsed.as_secs())];
        if (1..planned).contains(&fights) {
            let left = Duration::try_from_secs_f64(elapsed.as_secs_f64() * (planned - fights) as f64 / fights as f64);
            let left = HumanDuration(left.unwrap_or_default());
            parts.push(format!("{}% of {} fights, {left} left", 100 * fights / planned, HumanCount(planned)));
        } else if fights > 0 {
            parts.push(format!("{} fights", HumanCount(fights)));
        }
        parts.extend(activity.map(|activity @ Activity { what, done, budget }| {
            let left =
                time_left(&mut self.pace.lock().unwrap_or_else(PoisonError::into_inner), activity, Instant::now());
            let left = left.map(|left| format!(", up to {} left", HumanDuration(left)));
            format!("{} {what}, of at most {}{}", HumanCount(done), HumanCount(budget), left.unwrap_or_default())
        }));
        format!("working{}: {}", self.name.lock().unwrap_or_else(PoisonError::into_inner), parts.join("; "))
    }
}

impl Bar {
    /// With no fights planned, it only counts.
    pub fn new(planned_fights: u64) -> Bar {
        Bar::heard_by(planned_fights, Arc::new(|_| {}))
    }

    pub fn heard_by(planned_fights: u64, listener: crate::workflow::Listener) -> Bar {
        let status = Arc::new(Status {
            start: Instant::now(),
            name: Mutex::default(),
            fights: 0.into(),
            planned_fights,
            pace: Mutex::default(),
        });
        let style = ProgressStyle::with_template("{wide_msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
        let (drawn, (stop, stopped)) = (ProgressBar::no_length().with_style(style), channel());
        let (shown, bar) = (status.clone(), drawn.clone());
        let thread = std::thread::spawn(move || {
            let (mut due, mut latest) = (QUIET, None);
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                latest = take_latest().map(|activity| (Instant::now(), activity)).or(latest);
                let activity = latest.filter(|(heard, _)| heard.elapsed() < LINGERING).map(|(_, activity)| activity);
                listener(&shown.text(activity));
                match shown.start.elapsed() {
                    elapsed if elapsed < due => {}
                    elapsed if bar.is_hidden() => {
                        remark(shown.text(activity));
                        due = elapsed + BETWEEN_LINES.max(elapsed / 10);
                    }
                    _ => bar.set_message(shown.text(activity)),
                }
            }
            bar.finish_and_clear();
        });
        Bar { status, drawn, ticker: Some((stop, thread)) }
    }

    /// Shows the progress of some work that prints nothing.
    pub fn during<T>(work: impl FnOnce(Progress) -> T) -> T {
        let bar = Bar::new(0);
        work(&|fights| bar.advance(fights))
    }

    pub fn name(&self, manifest: &Path) {
        let stem = escape(&manifest.file_stem().unwrap_or_default().to_string_lossy(), Format::Text);
        *self.status.name.lock().unwrap_or_else(PoisonError::into_inner) = format!(" on {stem}");
    }

    pub fn advance(&self, fights: u64) -> Result<()> {
        self.status.fights.fetch_add(fights, Ordering::Relaxed);
        Ok(check_wanted()?)
    }

    /// Prints a line above the bar.
    pub fn remark(&self, text: String) {
        self.drawn.suspend(|| remark(text));
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.ticker.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_batch_of_games_has_a_pace_of_its_own() {
        let (start, mut pace) = (Instant::now(), None);
        let lefts = [(0, 0), (90, 90), (100, 10), (110, 20)].map(|(seconds, done)| {
            let activity = Activity { what: "games", done, budget: 100 };
            time_left(&mut pace, activity, start + Duration::from_secs(seconds)).map(|left| left.as_secs())
        });
        assert_eq!(lefts, [None, Some(10), None, Some(80)]);
    }
}
