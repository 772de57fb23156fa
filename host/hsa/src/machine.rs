//! The emulated machine: its devices, its memory and its clock.

use std::env;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use ruddle_emu::{Board, MOST_DEVICES, Memory, Options, Owner, Task, Timeline, Warned};

use crate::counts::Counts;

use crate::status::{Result, Status};

const DEVICES_VARIABLE: &str = "RUDDLE_HSA_DEVICES";
const DEFAULT_DEVICES: &str = "gfx1100,gfx1100";

pub struct Machine {
    pub devices: Vec<Device>,
    pub memory: Arc<Memory>,
    pub options: Options,
    pub counts: Option<Counts>,
    /// Only if time is estimated.
    timeline: Option<Timeline>,
    pub warned: Mutex<Warned>,
    /// The host's, which each device offers as its own.
    pub memory_bytes: u64,
}

pub struct Device {
    pub board: Board,
    pub allocated_bytes: AtomicU64,
}

/// It lasts until the process ends.
static MACHINE: OnceLock<Result<Machine>> = OnceLock::new();

/// Makes the machine, after calling `first`. Later calls only repeat the first one's result.
pub fn initialise(first: impl FnOnce()) -> Result {
    let make = || {
        let made = Machine::from_env().map_err(|why| Status::INVALID_ARGUMENT.because(why));
        made.inspect(|_| first())
    };
    MACHINE.get_or_init(make).as_ref().map(drop).map_err(|&status| status)
}

pub fn machine() -> Result<&'static Machine> {
    MACHINE.get().and_then(|made| made.as_ref().ok()).ok_or(Status::NOT_INITIALIZED)
}

/// The system's timestamp, in nanoseconds. HIP compares it with this clock.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the result goes to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn boards(list: &str) -> Result<Vec<Board>, String> {
    let named = |name: &str| Board::all().find(|it| it.name() == name.trim());
    let all = list.split(',').map(named).collect::<Option<Vec<_>>>();
    all.filter(|all| all.len() <= MOST_DEVICES).ok_or_else(|| {
        let names = Vec::from_iter(Board::all().map(Board::name)).join(", ");
        format!(
            "{DEVICES_VARIABLE} is {list:?}, and must list up to {MOST_DEVICES} of {names}, \
             with commas between them"
        )
    })
}

impl Machine {
    /// The address of new memory, if the host has room for it.
    pub fn allocate(&self, size: u64, owner: Owner) -> Result<u64> {
        let allocate = |size: u64| self.memory.allocate(size as usize, owner);
        let start = Some(size).filter(|&size| size <= self.memory_bytes).and_then(allocate);
        start.ok_or(Status::OUT_OF_RESOURCES)
    }

    /// When work that is queued now can begin at the earliest, if time is estimated.
    pub fn earliest(&self) -> u64 {
        self.timeline.as_ref().map_or(0, Timeline::host)
    }

    /// The host has seen work end at `time`.
    pub fn observe(&self, time: u64) {
        self.timeline.iter().for_each(|it| it.observe(time));
    }

    /// When a task began and ended that the emulator has run since `started`.
    pub fn times(&self, device: usize, earliest: u64, started: u64, task: Task) -> [u64; 2] {
        self.timeline.as_ref().map_or_else(|| [started, now()], |it| it.add(device, earliest, task))
    }

    fn from_env() -> Result<Self, String> {
        let mut options = Options::from_env().map_err(|cause| cause.to_string())?;
        ruddle_profile::save_at_exit()?;
        let counts = Counts::from_env()?;
        options.counters = counts.is_some();
        let list = env::var_os(DEVICES_VARIABLE).filter(|list| !list.is_empty());
        let boards = boards(&list.unwrap_or(DEFAULT_DEVICES.into()).to_string_lossy())?;
        let device = |board| Device { board, allocated_bytes: 0.into() };
        Ok(Self {
            timeline: options.estimate.then(|| Timeline::new(boards.clone(), now())),
            devices: boards.into_iter().map(device).collect(),
            memory: Memory::new(&options),
            options,
            counts,
            warned: Mutex::default(),
            memory_bytes: Memory::capacity(),
        })
    }
}

#[cfg(test)]
mod tests {
    use ruddle_emu::Emulated;

    use super::*;

    #[test]
    fn devices_are_listed_by_processor() {
        let listed = boards("gfx942, gfx1201,mi300a").unwrap();
        let found =
            Vec::from_iter(listed.iter().map(|it| (it.processor.name(), it.compute_units())));
        assert_eq!(found, [("gfx942", 304), ("gfx1201", 64), ("gfx942", 228)]);
        for bad in ["gfx942x2", "gfx942,", "gfx906", &["gfx942"; 65].join(",")] {
            assert!(boards(bad).unwrap_err().contains(&format!("{bad:?}, and must list")));
        }
    }
}
