//! The progress bar, which shows only on a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn bar(steps: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{elapsed_precise} {bar:24} {pos}/{len} {prefix:.bold} {wide_msg}");
    let bar = ProgressBar::new(steps as u64)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}
