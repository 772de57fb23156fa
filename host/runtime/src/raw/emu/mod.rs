//! Emulated AMD GPUs. Each stream is a thread, and a handle is a box.

mod clock;
mod model;
mod queue;
mod stream;

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use parking_lot::{Mutex, MutexGuard};
use ruddle_emu::{Board, Dispatch, Memory, Options, Owner, Task, Timeline};
use ruddle_object::Kernel;

use self::clock::Clock;
use self::model::Model;
use self::queue::{Signal, Work};
use self::stream::{Graph, Stream};
use super::{
    Backend, Failure, GraphSupport, Handle, Object, Pattern, RawResult, Reports, Route, Shape,
    Signature, Space, Transfer, not_found,
};
use crate::error::refuse;
use crate::{Code, Properties};

pub struct Emulator {
    model: Model,
    devices: usize,
    options: Options,
    memory: Arc<Memory>,
    /// Only if time is estimated.
    timeline: Option<Arc<Timeline>>,
}

/// A module is a list of these, never resized, so that a function's handle can point into it.
struct Function {
    module: Arc<ruddle_emu::Module>,
    index: usize,
    kernel: Kernel,
}

struct Module {
    module: Arc<ruddle_emu::Module>,
    functions: Vec<Function>,
}

/// What an event's handle points to.
struct Event {
    /// It is empty until the event is recorded.
    signal: Mutex<Option<Signal>>,
    is_timed: bool,
}

impl Emulator {
    pub fn new(board: Board, devices: usize, options: Options) -> RawResult<Self> {
        ruddle_profile::save_at_exit().map_err(|why| Failure::new(Code::InvalidValue, why))?;
        let memory = Memory::new(&options);
        let timeline = options.estimate.then(|| Arc::new(Timeline::new(vec![board; devices], 0)));
        Ok(Self { model: Model::of(board), devices, options, memory, timeline })
    }

    /// Whether a signal is set. The host's later work then comes after its time.
    fn sees(&self, signal: &Signal) -> bool {
        if let Some((timeline, &time)) = self.timeline.as_ref().zip(signal.get()) {
            timeline.observe(time);
        }
        signal.get().is_some()
    }

    fn wait_for(&self, signal: &Signal) {
        queue::wait(signal);
        self.sees(signal);
    }
}

fn boxed<T>(device: usize, object: T) -> RawResult<Handle> {
    Ok(Handle::new(device, Box::into_raw(Box::new(object))))
}

/// What a handle points to.
macro_rules! the {
    ($handle:ident: $ty:ty) => {
        // SAFETY: `Backend`'s caller passes a live handle of this kind.
        unsafe { &*$handle.pointer::<$ty>() }
    };
}

/// These trust their handle as the trait's methods do, which are their only callers.
fn locked<'a>(stream: Handle) -> MutexGuard<'a, Stream> {
    the!(stream: Mutex<Stream>).lock()
}

fn signal(event: Handle) -> Option<Signal> {
    the!(event: Event).signal.lock().clone()
}

fn ready(is_ready: bool) -> RawResult {
    if !is_ready {
        refuse!(NotReady, "the work has not finished");
    }
    Ok(())
}

impl Backend for Emulator {
    fn devices(&self) -> RawResult<Vec<Properties>> {
        Ok(vec![self.model.properties(self.options.estimate); self.devices])
    }

    fn graph_support(&self) -> GraphSupport {
        // Each stream is a thread of the host's.
        GraphSupport { streams: 16, takes_whole_graphs: false, replays_alone: false }
    }

    fn blocks_in(&self, _: Route) -> RawResult<bool> {
        Ok(false)
    }

    fn can_access_peer(&self, device: usize, peer: usize) -> RawResult<bool> {
        Ok(device != peer)
    }

    fn set_peer_access(&self, device: usize, peer: usize, enabled: bool) -> RawResult {
        match (self.memory.set_peer_access(device, peer, enabled), enabled) {
            (true, _) => Ok(()),
            (false, true) => refuse!(PeerAccessAlreadyEnabled, "peer access is enabled"),
            (false, false) => refuse!(PeerAccessNotEnabled, "peer access is not enabled"),
        }
    }

    fn with_current(&self, _: usize, call: &mut dyn FnMut()) -> RawResult {
        call();
        Ok(())
    }

    /// Its captures restrict no thread.
    fn exchange_capture_mode(&self, mode: u32) -> RawResult<u32> {
        Ok(mode)
    }

    fn synchronize_device(&self, _: usize) -> RawResult {
        refuse!(NotSupported, "the emulator keeps no list of its streams")
    }

    unsafe fn admit(&self, address: usize, bytes: usize) {
        // SAFETY: the caller keeps the memory until it has destroyed the loan.
        unsafe { self.memory.lend(address as u64, bytes as u64) }
    }

    fn allocate(&self, device: usize, space: Space, bytes: usize) -> RawResult<Handle> {
        let owner = if space == Space::Device { Owner::Device(device) } else { Owner::Host };
        match self.memory.allocate_packed(bytes, owner) {
            Some(address) => Ok(Handle { device, bits: address as usize }),
            None => refuse!(OutOfMemory, "the host refuses to map it"),
        }
    }

    /// Its copies reach any memory in their turn.
    unsafe fn pin(&self, device: usize, address: usize, _: usize) -> RawResult<Handle> {
        Ok(Handle { device, bits: address })
    }

    fn create_stream(&self, device: usize) -> RawResult<Handle> {
        let clock = Clock { timeline: self.timeline.clone(), device };
        boxed(device, Mutex::new(Stream::new(self.options, self.memory.clone(), clock)))
    }

    fn create_event(&self, device: usize, is_timed: bool) -> RawResult<Handle> {
        boxed(device, Event { signal: None.into(), is_timed })
    }

    fn load(&self, device: usize, image: &[u8]) -> RawResult<Handle> {
        let module = ruddle_emu::Module::load(&self.memory, self.model.board, device, image);
        let module = module.map_err(|cause| Failure::new(Code::InvalidImage, cause.to_string()))?;
        module.construct(&self.options).map_err(queue::failure)?;
        let module = Arc::new(module);
        let function = |(index, kernel)| Function { module: module.clone(), index, kernel };
        let functions = module.kernels().cloned().enumerate().map(function).collect();
        boxed(device, Module { module, functions })
    }

    unsafe fn destroy(&self, object: Object, handle: Handle) -> RawResult {
        // SAFETY: each kind of handle is a box of this type, and this is its last use.
        unsafe {
            match object {
                Object::Memory(_) => _ = self.memory.free(handle.bits as u64),
                Object::Loan(bytes) => {
                    _ = self.memory.recall_exactly(handle.bits as u64, bytes as u64)
                }
                Object::Pin | Object::BorrowedStream => {}
                Object::Stream => drop(Box::<Mutex<Stream>>::from_raw(handle.pointer())),
                Object::Event => drop(Box::<Event>::from_raw(handle.pointer())),
                Object::Module => drop(Box::<Module>::from_raw(handle.pointer())),
                Object::Graph | Object::Executable => {
                    drop(Box::<Graph>::from_raw(handle.pointer()))
                }
            }
        }
        Ok(())
    }

    unsafe fn synchronize_stream(&self, stream: Handle) -> RawResult {
        let signal = locked(stream).queue.signal(Task::Wait)?;
        self.wait_for(&signal);
        Ok(())
    }

    unsafe fn query_stream(&self, stream: Handle) -> RawResult {
        ready(locked(stream).queue.is_idle())
    }

    unsafe fn take_fault(&self, stream: Handle) -> Option<Failure> {
        locked(stream).queue.account.fault.lock().take()
    }

    unsafe fn drop_faults_while(&self, stream: Handle, flag: &'static AtomicU32) {
        locked(stream).queue.account.panicked.get_or_init(|| flag);
    }

    unsafe fn reports(&self, stream: Handle) -> Option<Arc<Reports>> {
        Some(locked(stream).queue.account.reports.clone())
    }

    unsafe fn report_to(&self, stream: Handle, other: Handle) {
        let account = locked(other).queue.account.clone();
        locked(stream).queue.account = account;
    }

    unsafe fn reseed(&self, stream: Handle, seed: u64) {
        locked(stream).queue.account.options.lock().weak = Some(seed);
    }

    unsafe fn record(&self, stream: Handle, event: Handle) -> RawResult {
        let event = the!(event: Event);
        let task = if event.is_timed { Task::Event } else { Task::Wait };
        let signal = locked(stream).queue_outside_capture()?.signal(task)?;
        *event.signal.lock() = Some(signal);
        Ok(())
    }

    unsafe fn wait(&self, stream: Handle, event: Handle) -> RawResult {
        signal(event).map_or(Ok(()), |it| locked(stream).queue_outside_capture()?.wait(it))
    }

    unsafe fn synchronize_event(&self, event: Handle) -> RawResult {
        signal(event).inspect(|it| self.wait_for(it));
        Ok(())
    }

    unsafe fn query_event(&self, event: Handle) -> RawResult {
        ready(signal(event).is_none_or(|signal| self.sees(&signal)))
    }

    unsafe fn milliseconds(&self, start: Handle, end: Handle) -> RawResult<f32> {
        let (Some(start), Some(end)) = (signal(start), signal(end)) else {
            refuse!(InvalidHandle, "an event was never recorded");
        };
        let (Some(&start), Some(&end)) = (start.get(), end.get()) else {
            refuse!(NotReady, "an event has not happened");
        };
        Ok((end.wrapping_sub(start).cast_signed() as f64 / 1e6) as f32)
    }

    unsafe fn copy(&self, stream: Handle, transfer: Transfer) -> RawResult {
        locked(stream).run(Work::Copy(transfer))
    }

    unsafe fn fill(&self, stream: Handle, to: usize, pattern: Pattern, count: usize) -> RawResult {
        locked(stream).run(Work::Fill { to, pattern, count })
    }

    unsafe fn function(&self, module: Handle, name: &str) -> RawResult<(Handle, Signature)> {
        let found = the!(module: Module).functions.iter().find(|it| it.kernel.name == name);
        let found = found.ok_or_else(|| not_found(name))?;
        Ok((
            Handle::new(module.device, std::ptr::from_ref(found).cast_mut()),
            (&found.kernel).into(),
        ))
    }

    unsafe fn variable(&self, module: Handle, name: &str) -> RawResult<usize> {
        the!(module: Module)
            .module
            .symbol(name)
            .map(|at| at as usize)
            .ok_or_else(|| not_found(name))
    }

    unsafe fn occupancy(&self, function: Handle, block: u32, shared_bytes: u32) -> RawResult<u32> {
        Ok(self.model.unit.resident_blocks(&the!(function: Function).kernel, block, shared_bytes))
    }

    unsafe fn launch(
        &self,
        stream: Handle,
        function: Handle,
        shape: Shape,
        values: &[*const u8],
    ) -> RawResult {
        let Function { module, index, kernel } = the!(function: Function);
        let resident_blocks = self.model.admit(kernel, shape)?;
        let mut arguments = vec![0; kernel.argument_bytes as usize];
        for (argument, &value) in kernel.explicit_arguments().zip(values) {
            // SAFETY: the caller passes a value of each argument's size.
            let value = unsafe { std::slice::from_raw_parts(value, argument.size as usize) };
            arguments[argument.offset as usize..][..value.len()].copy_from_slice(value);
        }
        let Shape { grid, block, shared_bytes, .. } = shape;
        let dispatch =
            Dispatch { grid, block, shared_bytes, arguments, resident_blocks, packet: None };
        locked(stream).run(Work::Launch { module: module.clone(), kernel: *index, dispatch })
    }

    unsafe fn begin_capture(&self, stream: Handle) -> RawResult {
        locked(stream).begin_capture()
    }

    unsafe fn capture_info(
        &self,
        stream: Handle,
        status: Option<&mut u32>,
        id: Option<&mut u64>,
    ) -> RawResult {
        let Some(status) = status else { refuse!(InvalidValue, "the status pointer is null") };
        let open = locked(stream).capture_id();
        *status = open.is_some().into();
        if let Some((id, open)) = id.zip(open) {
            *id = open;
        }
        Ok(())
    }

    unsafe fn end_capture(&self, stream: Handle) -> RawResult<Handle> {
        boxed(stream.device, locked(stream).end_capture()?)
    }

    unsafe fn instantiate(&self, graph: Handle) -> RawResult<Handle> {
        boxed(graph.device, the!(graph: Graph).clone())
    }

    unsafe fn replay(&self, stream: Handle, executable: Handle) -> RawResult {
        let mut stream = locked(stream);
        the!(executable: Graph).iter().try_for_each(|work| stream.run(work.clone()))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;
    use std::time::Duration;

    use super::*;
    use crate::Runtime;

    #[test]
    fn a_thread_within_the_backend_holds_up_no_other_stream() {
        let device = Runtime::open("emu:gfx942x3").unwrap().device(0).unwrap();
        let [slow, other] = [(); 2].map(|()| device.non_blocking_stream().unwrap());
        let [mut first, mut second] = [&slow, &other].map(|it| it.zeros::<u8>(1).unwrap());
        let held = locked(Handle::new(0, slow.0.backend.handle()));
        let (sender, done) = mpsc::channel();
        let is_done = thread::scope(|scope| {
            scope.spawn(|| slow.fill(&mut first, 1).unwrap());
            // By then it is within the backend. If not, this shows less, and still passes.
            thread::sleep(Duration::from_millis(50));
            scope.spawn(|| sender.send(other.fill(&mut second, 2)));
            let is_done = done.recv_timeout(Duration::from_secs(30)).is_ok();
            drop(held);
            is_done
        });
        assert!(is_done);
        assert_eq!([&first, &second].map(|it| other.download(it).unwrap()), [[1], [2]]);
    }
}
