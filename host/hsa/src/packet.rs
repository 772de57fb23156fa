//! Running one packet of a queue: a launch or a barrier.

use bytemuck::Pod;
use ruddle_emu::{Cause, Dispatch, Options};
use ruddle_object::MAX_BLOCK;

use crate::machine::{Machine, machine, now};
use crate::signal::{Condition, Handle, Signal};
use crate::status::{Answer, Status};
use crate::{loader, memory};

/// The types of packet, and of AMD's own.
const VENDOR: u8 = 0;
pub const INVALID: u8 = 1;
const DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
const AMD_BARRIER_VALUE: u8 = 2;

#[derive(Clone, Copy)]
pub struct Packet(pub [u8; 64]);

impl Packet {
    fn field<T: Pod>(&self, offset: usize) -> T {
        bytemuck::pod_read_unaligned(&self.0[offset..][..size_of::<T>()])
    }

    pub fn completion(&self) -> Handle {
        self.signal(56)
    }

    fn signal(&self, offset: usize) -> Handle {
        // SAFETY: a packet's writer puts a signal or zero there, and signals are never unmapped.
        unsafe { std::mem::transmute::<u64, Handle>(self.field(offset)) }
    }
}

fn malformed(why: impl std::fmt::Display) -> Status {
    Status::INVALID_PACKET_FORMAT.because(why)
}

/// `options` are the queue's own.
pub fn run(packet: Packet, device: usize, options: &mut Options) -> Answer {
    let mut started = now();
    match (packet.0[0], packet.0[2]) {
        (DISPATCH, _) => launch(machine()?, packet, device, &options.next_launch())?,
        (BARRIER_AND, _) => {
            let signals = (1..=5).filter_map(|word| packet.signal(8 * word).signal().ok());
            signals.for_each(Signal::wait_for_zero);
            started = now();
        }
        (VENDOR, AMD_BARRIER_VALUE) => {
            let condition = Condition(packet.field(32), packet.field(16));
            if let Ok(signal) = packet.signal(8).signal() {
                signal.wait_for(|value| condition.holds(value & packet.field::<i64>(24)));
            }
            started = now();
        }
        (kind, format) => {
            return Err(malformed(format!("packets of type {kind}, {format} are not supported")));
        }
    }
    packet.completion().complete(started);
    Ok(())
}

fn launch(machine: &Machine, packet: Packet, device: usize, options: &Options) -> Answer {
    let object = packet.field::<u64>(32);
    let Some((module, index)) = loader::kernel_at(object, device) else {
        return Err(malformed(format!("device {device} has no kernel at {object:#x}")));
    };
    let kernel = module.kernels().nth(index).expect("the loader has counted them");
    let refusal = |why: &str| malformed(format!("kernel `{}` is launched {why}", kernel.name));

    let processor = machine.devices[device].processor;
    let (block, threads) =
        (packet.field::<[u16; 3]>(4).map(u32::from), packet.field::<[u32; 3]>(12));
    let (size, shared_bytes) =
        (block.map(u64::from).iter().product::<u64>(), packet.field::<u32>(28));
    if !(1..=MAX_BLOCK.into()).contains(&size) {
        return Err(refusal(&format!("with blocks of {block:?}")));
    } else if (0..3).any(|axis| threads[axis] % block[axis] != 0) {
        return Err(refusal("with a last block that is not whole, which is not supported"));
    } else if !(kernel.shared_bytes..=processor.compute_unit().shared_bytes())
        .contains(&shared_bytes)
    {
        return Err(refusal(&format!("with {shared_bytes} bytes of shared memory")));
    }
    let arguments = machine.memory.read(packet.field(40), kernel.argument_bytes as usize);
    let shared_bytes = shared_bytes - kernel.shared_bytes;
    let dispatch = Dispatch {
        grid: [0, 1, 2].map(|axis| threads[axis] / block[axis]),
        block,
        shared_bytes,
        arguments: arguments.ok_or_else(|| refusal("with arguments in no allocation"))?,
        resident_blocks: processor.resident_blocks(kernel, size as u32, shared_bytes),
        packet: Some(packet.0),
    };

    memory::recall_managed(machine, |_, _| false);
    let report = module.run(index, &dispatch, options);
    for warning in &report.warnings {
        machine.warned.lock().say(warning);
    }
    report.outcome.map_err(|fault| {
        let status = match fault.cause {
            Cause::BadAddress { .. } => Status::MEMORY_FAULT,
            Cause::UnknownInstruction(_) | Cause::BadJump => Status::ILLEGAL_INSTRUCTION,
            _ => Status::EXCEPTION,
        };
        status.because(format_args!("on device {device}, {fault}"))
    })
}
