//! An emulated stream's thread, and the work that it runs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::Instant;

use parking_lot::Mutex;
use ruddle_emu::{Cause, Dispatch, Fault, Module, Options};

use crate::error::refuse;
use crate::raw::{Answer, Failure, Pattern, Transfer};
use crate::{Code, Detail, Thread};

/// Set when a queue gets as far as the task that holds it.
pub type Signal = Arc<OnceLock<Instant>>;

/// What a stream or a graph's node does.
#[derive(Clone)]
pub enum Work {
    Copy(Transfer),
    Fill { to: usize, pattern: Pattern, count: usize },
    Launch { module: Arc<Module>, kernel: usize, dispatch: Dispatch },
    Sequence(Arc<[Work]>),
}

impl Work {
    fn run(&self, progress: &Progress) -> Answer {
        // SAFETY: whoever queued a copy or a fill vouched for its memory until it has run.
        unsafe {
            match *self {
                Self::Copy(Transfer { to, from, bytes, .. }) => {
                    pointer::<u8>(to).copy_from(pointer(from), bytes);
                }
                Self::Fill { to, pattern: Pattern::Byte(byte), count } => {
                    pointer::<u8>(to).write_bytes(byte, count);
                }
                Self::Fill { to, pattern: Pattern::Word(word), count } => {
                    std::slice::from_raw_parts_mut(pointer(to), count).fill(word);
                }
                Self::Launch { ref module, kernel, ref dispatch } => {
                    progress.launch(module, kernel, dispatch)?;
                }
                Self::Sequence(ref steps) => {
                    steps.iter().try_for_each(|step| step.run(progress))?
                }
            }
        }
        Ok(())
    }
}

fn failure(fault: Fault) -> Failure {
    let bad_address = matches!(fault.cause, Cause::BadAddress { .. });
    let code = if bad_address { Code::IllegalAddress } else { Code::LaunchFailure };
    let failure = Failure::new(code, fault.to_string());
    let thread = Thread { kernel: fault.kernel, block: fault.site.block, index: fault.site.thread };
    failure.with(Detail::Fault { thread, instruction: fault.site.instruction })
}

pub enum Task {
    Run(Work),
    Wait(Signal),
    Set(Signal),
    Reseed(u64),
}

#[derive(Default)]
struct Progress {
    pending: AtomicUsize,
    /// Those of the next launch.
    options: Mutex<Options>,
    /// The first fault since it was last taken.
    fault: Mutex<Option<Failure>>,
}

/// Runs tasks in order. Its thread starts with the first task and ends after the last.
pub struct Queue {
    tasks: Option<mpsc::Sender<Task>>,
    progress: Arc<Progress>,
}

impl Queue {
    pub fn new(options: Options) -> Self {
        let progress = Progress { options: options.into(), ..Progress::default() };
        Self { tasks: None, progress: Arc::new(progress) }
    }

    pub fn push(&mut self, task: Task) -> Answer {
        let tasks = match &mut self.tasks {
            Some(tasks) => tasks,
            none => none.insert(start(self.progress.clone())?),
        };
        self.progress.pending.fetch_add(1, Relaxed);
        tasks.send(task).expect("the thread lives as long as its sender");
        Ok(())
    }

    /// A signal that is set once everything pushed so far has run.
    pub fn signal(&mut self) -> Answer<Signal> {
        if self.is_idle() {
            return Ok(Arc::new(Instant::now().into()));
        }
        let signal = Signal::default();
        self.push(Task::Set(signal.clone()))?;
        Ok(signal)
    }

    pub fn is_idle(&self) -> bool {
        self.progress.pending.load(Acquire) == 0
    }

    pub fn take_fault(&self) -> Option<Failure> {
        self.progress.fault.lock().take()
    }
}

fn start(progress: Arc<Progress>) -> Answer<mpsc::Sender<Task>> {
    let (sender, tasks) = mpsc::channel();
    let serve = move || tasks.into_iter().for_each(|task| progress.serve(task));
    match thread::Builder::new().name("ruddle-stream".into()).spawn(serve) {
        Ok(_) => Ok(sender),
        Err(cause) => refuse!(OutOfMemory, "an emulated stream cannot start its thread: {cause}"),
    }
}

impl Progress {
    fn launch(&self, module: &Module, kernel: usize, dispatch: &Dispatch) -> Answer {
        let options = *self.options.lock();
        if let Some(seed) = options.weak {
            self.options.lock().weak = Some(seed.wrapping_add(1));
        }
        module.run_with(kernel, dispatch, &options).outcome.map_err(|fault| failure(*fault))
    }

    fn serve(&self, task: Task) {
        match &task {
            Task::Run(work) => {
                // If this thread died, whoever waits for the stream would hang.
                let bug = |_| refuse!(LaunchFailure, "the emulator panicked; please report this");
                if let Err(fault) =
                    catch_unwind(AssertUnwindSafe(|| work.run(self))).unwrap_or_else(bug)
                {
                    self.fault.lock().get_or_insert(fault);
                }
            }
            Task::Wait(signal) => _ = signal.wait(),
            Task::Set(_) => {}
            Task::Reseed(seed) => self.options.lock().weak = Some(*seed),
        }
        // Counted first, so that a stream is idle by the time that its last signal is seen.
        self.pending.fetch_sub(1, Release);
        if let Task::Set(signal) = task {
            signal.get_or_init(Instant::now);
        }
    }
}
