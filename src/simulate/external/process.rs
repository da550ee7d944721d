//! A long-lived child that is talked to in lines, and that cannot hang or flood its parent.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const KEPT_ERROR_BYTES: usize = 2000;
/// How long a child gets to end by itself.
const GRACE: Duration = Duration::from_millis(500);

/// The children that are running, each the leader of its own group.
static RUNNING: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn end_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    _ = Pid::from_raw(leader as i32).map(|leader| kill_process_group(leader, Signal::KILL));
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn end_group(leader: u32) {
    _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
}

/// Ends every child, and then does something that never returns, so that no other can start.
pub fn end_all_programs(then: fn() -> !) -> ! {
    let running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    running.iter().copied().for_each(end_group);
    then()
}

pub struct Process {
    child: Child,
    max_line: usize,
    requests: Option<Sender<Vec<u8>>>,
    lines: Receiver<Vec<u8>>,
    errors: Arc<Mutex<VecDeque<u8>>>,
    error_reader: JoinHandle<()>,
}

fn wait_briefly(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(2));
    }
}

impl Process {
    pub fn start(command: &[String], folder: &Path, max_line: usize) -> io::Result<Process> {
        let folder = std::path::absolute(folder.join("."))?;
        let program = if command[0].contains(['/', '\\']) { folder.join(&command[0]) } else { (&command[0]).into() };
        let mut builder = Command::new(program);
        builder
            .args(&command[1..])
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut builder, 0);
        let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let mut child = builder.spawn()?;
        running.insert(child.id());
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut input, output), mut error_output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;

        let (requests, to_write) = channel::<Vec<u8>>();
        thread::spawn(move || to_write.iter().try_for_each(|line| input.write_all(&line)));
        let (read, lines) = sync_channel(16);
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            loop {
                let mut line = Vec::new();
                let size = output.by_ref().take(max_line as u64 + 1).read_until(b'\n', &mut line).unwrap_or(0);
                if size == 0 || read.send(line).is_err() {
                    return;
                }
            }
        });
        let errors = Arc::new(Mutex::new(VecDeque::new()));
        let kept = errors.clone();
        let error_reader = thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(size @ 1..) = error_output.read(&mut buffer) {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.extend(&buffer[..size]);
                let extra = kept.len().saturating_sub(KEPT_ERROR_BYTES);
                kept.drain(..extra);
            }
        });
        Ok(Process { child, max_line, requests: Some(requests), lines, errors, error_reader })
    }

    /// It never blocks. A child that does not read is found out by its silence.
    pub fn send(&self, mut line: Vec<u8>) {
        line.push(b'\n');
        self.requests.iter().for_each(|requests| _ = requests.send(line.clone()));
    }

    /// The next line, or what the child did instead.
    pub fn receive(&mut self, timeout: Duration) -> Result<Vec<u8>, String> {
        match self.lines.recv_timeout(timeout) {
            Ok(line) if line.len() > self.max_line => {
                Err(format!("printed a line past the limit of {} MiB", self.max_line >> 20))
            }
            Ok(line) => Ok(line),
            Err(RecvTimeoutError::Timeout) => Err(match self.child.try_wait() {
                Ok(Some(status)) => format!("ended ({status})"),
                _ => format!("gave no answer within the `timeout` of {} s", timeout.as_secs_f64()),
            }),
            Err(RecvTimeoutError::Disconnected) => {
                wait_briefly(|| self.child.try_wait().is_ok_and(|status| status.is_some()));
                Err(self
                    .child
                    .try_wait()
                    .ok()
                    .flatten()
                    .map_or("closed its output".into(), |status| format!("ended ({status})")))
            }
        }
    }

    pub fn has_more_to_say(&self) -> bool {
        self.lines.try_recv().is_ok()
    }

    /// Ends it, and gives the end of its standard error.
    pub fn last_words(self) -> String {
        end_group(self.child.id());
        wait_briefly(|| self.error_reader.is_finished());
        let kept = Vec::from(self.errors.lock().unwrap_or_else(PoisonError::into_inner).clone());
        String::from_utf8_lossy(&kept).trim_end().chars().filter(|mark| *mark == '\n' || !mark.is_control()).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.requests = None;
        wait_briefly(|| self.error_reader.is_finished());
        end_group(self.child.id());
        RUNNING.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.child.id());
        _ = self.child.wait();
    }
}
