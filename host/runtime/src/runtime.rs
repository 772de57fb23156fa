//! Choosing and opening a backend.

use std::sync::OnceLock;
use std::{env, fmt};

use parking_lot::Mutex;
use ruddle_emu::{Board, MOST_DEVICES};

use crate::device::Resident;
use crate::error::{Failure, refuse};
use crate::memory::PinnedPool;
use crate::order::State;
use crate::raw::{self, Backend, RawResult};
use crate::{Code, Device, Emulation, Result};

const DEVICE_VARIABLE: &str = "RUDDLE_DEVICE";
const FALLBACK: &str = Runtime::DEFAULT_EMULATOR;
const ONLY_EMULATED: &str = "only an emulator has checking (RUDDLE_CHECK), weak ordering \
                             (RUDDLE_WEAK), a time limit (RUDDLE_TIME_LIMIT), a \
                             number of threads (RUDDLE_THREADS), a profile (RUDDLE_PROFILE), \
                             an estimate of time (RUDDLE_ESTIMATE) and counters";
const DEFAULT_EMULATED: usize = 2;

/// A backend and its devices. Once opened it stays open, as a GPU driver does.
pub struct Runtime {
    choice: Choice,
    emulation: Emulation,
    pub(crate) backend: Box<dyn Backend>,
    pub(crate) devices: Vec<Resident>,
    pub(crate) state: Mutex<State>,
    /// Where its streams' kernels report a panic, and what tells its graphs' kernels of that.
    pub(crate) records: PinnedPool,
    pub(crate) destinations: PinnedPool,
}

#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Hip,
    Cuda,
    Emulator(Board, usize),
}

impl Runtime {
    /// The emulator that [`open_default`](Self::open_default) takes on a machine with no GPU.
    pub const DEFAULT_EMULATOR: &str = "emu:gfx1100";

    /// Opens `hip`, `cuda` or an emulator, and never falls back to another.
    ///
    /// An emulator, such as `emu:gfx950` or `emu:gfx1100`, has two devices; `emu:gfx942x4`
    /// has four, and 64 is the most. The same name gives the same runtime. An emulator takes its
    /// [`Emulation`] from the variables, and a GPU is refused if they ask for any.
    pub fn open(name: &str) -> Result<&'static Self> {
        Self::choose(Some(name), None)
    }

    /// As [`open`](Self::open), with `emulation` in place of what the variables ask for. Each
    /// emulation gives a runtime of its own.
    pub fn open_with(name: &str, emulation: Emulation) -> Result<&'static Self> {
        Self::choose(Some(name), Some(emulation))
    }

    /// What it does besides running kernels. `hip` and `cuda` have the default.
    pub fn emulation(&self) -> Emulation {
        self.emulation
    }

    /// Opens what `RUDDLE_DEVICE` names. If that is unset, it opens the first of `hip`, `cuda` and
    /// `emu:gfx1100` that has a device, and says once on stderr why it took the emulator. If the
    /// variables ask for an [`Emulation`], it passes over the GPUs.
    pub fn open_default() -> Result<&'static Self> {
        Self::choose(None, None)
    }

    /// As [`open_default`](Self::open_default), where each that is given takes the place of its variables.
    #[doc(hidden)]
    pub fn choose(name: Option<&str>, given: Option<Emulation>) -> Result<&'static Self> {
        static FOUND: OnceLock<RawResult<&Runtime>> = OnceLock::new();
        let emulation = match given {
            Some(given) => given.validate().map(|()| given),
            None => Emulation::from_env(),
        };
        let emulation = emulation.map_err(Failure::from)?;
        let open = if given.is_some() { Self::named } else { Self::under_variables };
        match (name, env::var_os(DEVICE_VARIABLE).filter(|name| !name.is_empty())) {
            (Some(name), _) => open(name, emulation),
            (None, Some(name)) => open(&name.to_string_lossy(), emulation)
                .map_err(|cause| Failure::new(cause.code, format!("{DEVICE_VARIABLE}: {cause}"))),
            (None, None) if given.is_some() => Self::first_with_a_device(emulation),
            (None, None) => FOUND.get_or_init(|| Self::first_with_a_device(emulation)).clone(),
        }
        .map_err(Into::into)
    }

    pub(crate) fn is_emulator(&self) -> bool {
        matches!(self.choice, Choice::Emulator(..))
    }

    /// Its devices. There is at least one.
    pub fn devices(&'static self) -> Vec<Device> {
        (0..self.devices.len()).map(|index| Device { runtime: self, index }).collect()
    }

    /// One of its devices, counted from zero.
    pub fn device(&'static self, index: usize) -> Result<Device> {
        let count = self.devices.len();
        if index >= count {
            refuse!(InvalidDevice, "{self} has {count} devices, so there is no device {index}");
        }
        Ok(Device { runtime: self, index })
    }

    /// Refuses a handle of another runtime.
    #[inline]
    pub(crate) fn owns(&self, what: &str, owner: &Self) -> RawResult {
        if !std::ptr::eq(self, owner) {
            let other = if self.choice == owner.choice { " with another `Emulation`" } else { "" };
            refuse!(InvalidHandle, "{what} of {owner} cannot be used on {self}{other}");
        }
        Ok(())
    }

    fn first_with_a_device(emulation: Emulation) -> RawResult<&'static Self> {
        if emulation != Emulation::default() {
            let say =
                |_: &_| eprintln!("ruddle: kernels run on {FALLBACK}, because {ONLY_EMULATED}");
            return Self::named(FALLBACK, emulation).inspect(say);
        }
        Self::named("hip", emulation).or_else(|hip| {
            Self::named("cuda", emulation).or_else(|cuda| {
                if cfg!(not(feature = "emu")) {
                    refuse!(NoDevice, "there is no GPU, and no emulator in this program (hip: {hip}; cuda: {cuda})");
                }
                eprintln!(
                    "ruddle: no GPU, so kernels run on {FALLBACK} (hip: {hip}; cuda: {cuda})"
                );
                Self::named(FALLBACK, emulation)
            })
        })
    }

    /// `emulation` is what the variables ask for. An emulator under HIP reads them itself.
    fn under_variables(name: &str, emulation: Emulation) -> RawResult<&'static Self> {
        let hip =
            (Choice::parse(name.trim())? == Choice::Hip).then(|| Self::named(name, <_>::default()));
        match hip {
            Some(Ok(hip)) if hip.devices()[0].properties().emulated => Ok(hip),
            _ => Self::named(name, emulation),
        }
    }

    fn named(name: &str, emulation: Emulation) -> RawResult<&'static Self> {
        static OPEN: Mutex<Vec<&Runtime>> = Mutex::new(Vec::new());
        let (choice, mut open) = (Choice::parse(name.trim())?, OPEN.lock());
        if let Some(runtime) =
            open.iter().find(|it| (it.choice, it.emulation) == (choice, emulation))
        {
            return Ok(runtime);
        }
        if !matches!(choice, Choice::Emulator(..)) && emulation != Emulation::default() {
            refuse!(NotSupported, "{name} is a GPU, and {ONLY_EMULATED}");
        }
        let backend = choice.open(emulation)?;
        let devices = backend.devices()?.into_iter().map(Resident::new).collect();
        let runtime = Box::leak(Box::new(Self {
            choice,
            emulation,
            backend,
            devices,
            state: Mutex::default(),
            records: PinnedPool::default(),
            destinations: PinnedPool::default(),
        }));
        open.push(runtime);
        Ok(runtime)
    }
}

impl Choice {
    fn open(self, emulation: Emulation) -> RawResult<Box<dyn Backend>> {
        match self {
            #[cfg(feature = "hip")]
            Self::Hip => Ok(Box::new(raw::Hip::open()?)),
            #[cfg(feature = "cuda")]
            Self::Cuda => Ok(Box::new(raw::Cuda::open()?)),
            #[cfg(feature = "emu")]
            Self::Emulator(board, devices) => {
                Ok(Box::new(raw::Emulator::new(board, devices, emulation)?))
            }
            #[cfg(not(all(feature = "hip", feature = "cuda", feature = "emu")))]
            _ => {
                let feature = match self {
                    Self::Hip => "hip",
                    Self::Cuda => "cuda",
                    Self::Emulator(..) => "emu",
                };
                refuse!(
                    NoDevice,
                    "this program was built without the feature `{feature}` of `ruddle`"
                )
            }
        }
    }

    fn parse(name: &str) -> RawResult<Self> {
        let emulator = |board: Board| {
            let count = name.strip_prefix("emu:")?.strip_prefix(board.name())?;
            let count = match count {
                "" => DEFAULT_EMULATED,
                count => count.strip_prefix('x')?.parse().ok()?,
            };
            (1..=MOST_DEVICES).contains(&count).then_some(Self::Emulator(board, count))
        };
        match name {
            "hip" => Ok(Self::Hip),
            "cuda" => Ok(Self::Cuda),
            _ => Board::all().find_map(emulator).ok_or_else(|| {
                let emulators =
                    Vec::from_iter(Board::all().map(|it| format!("emu:{it}"))).join(", ");
                let message = format!(
                    "{name:?} is not one of hip, cuda, {emulators}; \
                     an emulator may end in x1 to x{MOST_DEVICES}, its number of devices"
                );
                Failure::new(Code::InvalidValue, message)
            }),
        }
    }
}

/// The name that [`Runtime::open`] takes.
impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.choice {
            Choice::Hip => f.write_str("hip"),
            Choice::Cuda => f.write_str("cuda"),
            Choice::Emulator(board, DEFAULT_EMULATED) => write!(f, "emu:{board}"),
            Choice::Emulator(board, count) => write!(f, "emu:{board}x{count}"),
        }
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_one_runtime_with_the_devices_that_it_asks_for() {
        let open = |name| Runtime::open(name).unwrap();
        assert!(std::ptr::eq(open("emu:gfx942"), open(" emu:gfx942x2\n")));
        assert_eq!(open("emu:gfx942").devices().len(), 2);
        assert_eq!(open("emu:gfx1100x5").devices().len(), 5);
        assert_eq!(open("emu:gfx1100x5").to_string(), "emu:gfx1100x5");
        assert_eq!(open("emu:gfx942").device(2).unwrap_err().code(), Code::InvalidDevice);
    }

    #[test]
    fn a_wrong_name_is_told_the_right_ones() {
        for name in ["", "rocm", "emu", "emu:gfx9420", "emu:gfx942x0", "emu:gfx942x65"] {
            let message = Runtime::open(name).unwrap_err().to_string();
            assert!(message.contains("hip, cuda, emu:gfx90a, emu:gfx942"), "{message}");
        }
    }
}
