//! `println!` in kernels.

use std::collections::HashSet;

use ruddle::{CaptureMode, Code, Device, Launch, Result};
use ruddle_harness::{Family, refused, same};
use ruddle_tests::*;

use crate::cases;

const NOBODY: usize = usize::MAX;

pub fn cases(family: &mut Family) {
    cases!(family:
        a_line_reads_as_std_would_print_it,
        lines_are_whole_and_a_threads_are_in_order,
        a_full_buffer_says_how_many_lines_it_dropped,
        lines_before_a_panic_arrive,
        each_replay_prints,
    );
}

fn a_line_reads_as_std_would_print_it(device: Device) -> Result {
    let (stream, lines) = (device.stream()?, device.redirect_printing());
    for seed in [0, 42, -129, i32::MIN] {
        let mut wanted = Vec::new();
        macro_rules! keep {
            ($($arguments:tt)*) => { wanted.push(format!($($arguments)*)) };
        }
        each_format!(keep, seed);
        print_formats(&stream, Launch::new(1, 1), seed)?;
        stream.synchronize()?;
        same(&lines.try_iter().collect::<Vec<_>>(), wanted);
    }
    Ok(())
}

fn lines_are_whole_and_a_threads_are_in_order(device: Device) -> Result {
    let (streams, lines) = ([device.stream()?, device.stream()?], device.redirect_printing());
    print_ranks(&streams[0], Launch::new(3, 100), 3, NOBODY)?;
    print_formats(&streams[1], Launch::new(2, 10), 1)?;
    device.synchronize()?;
    let (mut ranks, others): (Vec<_>, Vec<_>) =
        lines.try_iter().partition(|line| line.starts_with("thread"));
    assert_eq!((others.len(), others.iter().collect::<HashSet<_>>().len()), (20 * 9, 9));
    // The sort is stable.
    ranks.sort_by_key(|line| line.split(' ').nth(1).unwrap().parse::<u32>().unwrap());
    same(&ranks, (0..900).map(|i| format!("thread {} line {}", i / 3, i % 3)));
    Ok(())
}

fn a_full_buffer_says_how_many_lines_it_dropped(device: Device) -> Result {
    let (stream, lines) = (device.stream()?, device.redirect_printing());
    // The second round starts part of the way round the ring, with some lines dropped before it.
    for threads in [25_600, 51_200] {
        print_ranks(&stream, Launch::over(threads), 2, NOBODY)?;
        stream.synchronize()?;
        let mut printed: Vec<_> = lines.try_iter().collect();
        let notice = printed.pop().unwrap();
        let dropped = 2 * threads - printed.len();
        assert_eq!(
            notice,
            format!("ruddle: {dropped} lines were dropped, as the print buffer was full")
        );
        // Each of these lines takes 104 bytes.
        assert_eq!(printed.iter().collect::<HashSet<_>>().len(), (4 << 20) / 104);
    }
    print_ranks(&stream, Launch::new(1, 1), 1, NOBODY)?;
    stream.synchronize()?;
    assert_eq!(lines.try_iter().collect::<Vec<_>>(), ["thread 0 line 0"]);
    Ok(())
}

fn lines_before_a_panic_arrive(device: Device) -> Result {
    let (stream, lines) = (device.stream()?, device.redirect_printing());
    print_ranks(&stream, Launch::new(1, 8), 1, 5)?;
    refused(stream.synchronize(), Code::Assert);
    assert!(lines.try_iter().any(|line| line == "thread 5 line 0"));
    Ok(())
}

fn each_replay_prints(device: Device) -> Result {
    let (stream, lines) = (device.stream()?, device.redirect_printing());
    let launch = || print_ranks(&stream, Launch::new(1, 1), 1, NOBODY);
    let executable = stream.capture(CaptureMode::Global, launch)?.instantiate()?;
    executable.launch(&stream)?;
    executable.launch(&stream)?;
    // Dropping a stream is a wait too.
    drop(stream);
    assert_eq!(lines.try_iter().collect::<Vec<_>>(), ["thread 0 line 0"; 2]);
    Ok(())
}
