//! Medians of interleaved runs, and the table's rows.

use std::{
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use crate::Fallible;

/// Does one piece of work, and says how long the part that counts took.
pub type Job<'a> = &'a mut dyn FnMut() -> Fallible<Duration>;

/// The median of each job. Jobs take turns, so that a busy moment of the machine falls on all alike.
pub fn side_by_side<const N: usize>(rounds: usize, mut jobs: [Job; N]) -> Fallible<[Duration; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (job, times) in jobs.iter_mut().zip(&mut times) {
            times.push(job()?);
        }
    }
    Ok(times.map(|mut times| {
        times.sort();
        times[times.len() / 2]
    }))
}

/// From start to exit. Any other exit code is an error, since a failure is often the quickest path.
pub fn time(command: &mut Command, expected_exit: i32) -> Fallible<Duration> {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let status = command.status()?;
    let elapsed = start.elapsed();
    if status.code() == Some(expected_exit) {
        Ok(elapsed)
    } else {
        Err(format!("{command:?} ended with {status}").into())
    }
}

pub fn milliseconds(duration: Duration) -> String {
    format!("{:.2} ms", duration.as_secs_f64() * 1e3)
}

pub fn row(work: &str, measured: &str, beside: &str, result: &str, target: &str, is_met: bool) {
    println!("| {work} | {measured} | {beside} | {result} | {target} | {} |", if is_met { "yes" } else { "no" });
}

pub fn ratio_row(work: &str, measured: Duration, (name, beside): (&str, Duration), most: f64) {
    let ratio = measured.div_duration_f64(beside);
    let beside = format!("{name}, {}", milliseconds(beside));
    row(work, &milliseconds(measured), &beside, &format!("{ratio:.2}x"), &format!("{most}x"), ratio <= most);
}

pub fn memory_row(work: &str, mebibytes: f64, most: f64) {
    let measured = format!("{mebibytes:.1} MiB");
    row(&format!("{work}, peak memory"), &measured, "", &measured, &format!("{most} MiB"), mebibytes <= most);
}
