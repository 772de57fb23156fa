//! Many threads on one runtime, and dropping things in any order. Neither may hang or leak.
//!
//! It is a single test, because it counts all the memory and the threads of its process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicU32};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{fs, thread};

use fastrand::Rng;
use ruddle::{Buffer, CaptureMode, Device, GraphExec, Launch, Module, Result, Runtime, Stream};
use ruddle_tests::increment;

const THREADS: u64 = 16;
const SLOTS: usize = 8;
/// What the runtime's tables may grow by. A leak of one word in each operation is 25 times this.
const SLACK_BYTES: isize = 32 << 10;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size() as isize, Relaxed);
        // SAFETY: see above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size() as isize, Relaxed);
        // SAFETY: see above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// A number on a device, and how often it has been incremented. It checks that when it is dropped.
struct Counter {
    buffer: Mutex<Buffer<u32>>,
    wanted: AtomicU32,
}

impl Counter {
    fn increment(&self, stream: &Stream) -> Result {
        increment(stream, Launch::new(1, 1), &mut *self.buffer.lock().unwrap())
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        let buffer = self.buffer.get_mut().unwrap();
        let stream = buffer.device().non_blocking_stream().unwrap();
        assert_eq!(stream.download(&*buffer).unwrap(), [*self.wanted.get_mut()]);
    }
}

/// Places whose contents any thread may use or replace.
struct Pool<T>([Mutex<Option<Arc<T>>>; SLOTS]);

impl<T> Pool<T> {
    fn new() -> Self {
        Self(Default::default())
    }

    fn any(&self, rng: &mut Rng) -> Option<Arc<T>> {
        self.0[rng.usize(..SLOTS)].lock().unwrap().clone()
    }

    fn put(&self, rng: &mut Rng, new: T) {
        let old = self.0[rng.usize(..SLOTS)].lock().unwrap().replace(new.into());
        drop(old);
    }
}

/// What the threads share on one device.
struct Shared {
    device: Device,
    streams: Pool<Stream>,
    counters: Pool<Counter>,
    graphs: Pool<(GraphExec, Arc<Counter>)>,
}

impl Shared {
    fn operate(&self, rng: &mut Rng, all: &[Self]) -> Result {
        let Some(stream) = self.streams.any(rng).filter(|_| rng.u8(..50) != 0) else {
            let new =
                if rng.bool() { self.device.stream() } else { self.device.non_blocking_stream() };
            return new.map(|new| self.streams.put(rng, new));
        };
        let Some(counter) = self.counters.any(rng).filter(|_| rng.u8(..20) != 0) else {
            let new = Counter { buffer: stream.zeros(1)?.into(), wanted: 0.into() };
            self.counters.put(rng, new);
            return Ok(());
        };
        let other = all[rng.usize(..all.len())].streams.any(rng).unwrap_or(stream.clone());
        match rng.u8(..20) {
            0..8 => counter.increment(&stream).map(|()| _ = counter.wanted.fetch_add(1, Relaxed)),
            8..12 => self.graphs.any(rng).map_or(Ok(()), |graph| {
                graph.0.launch(&stream).map(|()| _ = graph.1.wanted.fetch_add(1, Relaxed))
            }),
            12..14 => stream.wait(&other.record()?),
            14..16 => other.copy(&*counter.buffer.lock().unwrap(), &mut other.zeros(1)?),
            16..18 => stream.synchronize(),
            18 => self.capture(rng, counter),
            _ => self.device.null_stream()?.record()?.synchronize(),
        }
    }

    fn capture(&self, rng: &mut Rng, counter: Arc<Counter>) -> Result {
        let stream = self.device.non_blocking_stream()?;
        stream.begin_capture(CaptureMode::Relaxed)?;
        counter.increment(&stream)?;
        if rng.bool() {
            let graph = stream.end_capture()?.instantiate()?;
            self.graphs.put(rng, (graph, counter));
        }
        Ok(())
    }
}

fn share(runtime: &'static Runtime, operations: u64) {
    let shared = |device| Shared {
        device,
        streams: Pool::new(),
        counters: Pool::new(),
        graphs: Pool::new(),
    };
    let all = &Vec::from_iter(runtime.devices().into_iter().map(shared));
    thread::scope(|scope| {
        for mut rng in (0..THREADS).map(Rng::with_seed) {
            scope.spawn(move || {
                for _ in 0..operations / THREADS {
                    all[rng.usize(..all.len())].operate(&mut rng, all).unwrap();
                }
            });
        }
    });
}

/// Makes one of everything, with work queued and perhaps a capture open, and drops them at random.
fn drop_in_any_order(device: Device, rng: &mut Rng) -> Result {
    let (stream, fork) = (device.stream()?, device.stream()?);
    let (mut items, pinned) = (stream.zeros(64)?, device.pinned::<u32>(64)?);
    let module = Module::load(device, first_kernel::KERNELS.bytes())?;
    let graph = stream.capture(CaptureMode::Global, || stream.copy(&pinned, &mut items))?;
    let executable = graph.instantiate()?;
    executable.launch(&fork)?;
    let kernel = module.kernel("square")?;
    if rng.bool() {
        stream.begin_capture([CaptureMode::Global, CaptureMode::Relaxed][rng.usize(..2)])?;
    }
    let event = stream.record()?;
    fork.wait(&event)?;
    increment(&fork, Launch::over(64), &mut items)?;
    let mut all: [Box<dyn Any>; 9] = [
        Box::new(stream),
        Box::new(fork),
        Box::new(items),
        Box::new(pinned),
        Box::new(module),
        Box::new(graph),
        Box::new(executable),
        Box::new(kernel),
        Box::new(event),
    ];
    rng.shuffle(&mut all);
    drop(all);
    // That is refused while any capture is open.
    device.synchronize()
}

/// The heap's bytes, and the threads once those that were told to end have.
fn footprint(most_threads: usize) -> (isize, usize) {
    let threads = || fs::read_dir("/proc/self/task").unwrap().count();
    (0..100)
        .take_while(|_| threads() > most_threads)
        .for_each(|_| thread::sleep(Duration::from_millis(10)));
    (LIVE_BYTES.load(Relaxed), threads())
}

#[test]
fn sharing_and_dropping_neither_hang_nor_leak() {
    let (running, ended) = mpsc::channel::<()>();
    let work = thread::spawn(move || {
        let (_running, runtime) = (running, Runtime::open("emu:gfx1100").unwrap());
        let round = |operations, orders| {
            share(runtime, operations);
            let (device, mut rng) = (runtime.device(0).unwrap(), Rng::with_seed(operations));
            (0..orders).for_each(|_| drop_in_any_order(device, &mut rng).unwrap());
        };
        round(10_000, 10);
        let before = footprint(0);
        round(100_000, 500);
        let after = footprint(before.1);
        assert!(
            after.0 <= before.0 + SLACK_BYTES && after.1 <= before.1,
            "{before:?}, then {after:?}"
        );
    });
    let waited = ended.recv_timeout(Duration::from_secs(600));
    assert_eq!(waited, Err(mpsc::RecvTimeoutError::Disconnected), "it hangs");
    work.join().unwrap();
}
