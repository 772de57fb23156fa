//! Showing that long work goes on.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Does `work`. Meanwhile a terminal shows `message`, and the time so far, on stderr.
pub fn during<R>(message: String, work: impl FnOnce() -> R) -> R {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
    let spinner = ProgressBar::new_spinner()
        .with_style(style.expect("the template is valid"))
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(200));
    work()
}
