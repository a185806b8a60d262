//! A spinner on standard error, for a terminal and a run that takes a while.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::ProgressBar;

const SILENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

pub fn during<T>(activity: &str, work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return work();
    }
    // Nothing is sent: the spinner stops when `working` is dropped.
    let (working, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let spinner = ProgressBar::new_spinner();
            let mut pause = SILENCE;
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                spinner.set_message(format!("{activity} ({} s)", spinner.elapsed().as_secs()));
                spinner.tick();
                pause = TICK;
            }
            spinner.finish_and_clear();
        });
        let _working = working;
        work()
    })
}
