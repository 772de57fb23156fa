//! The CPU and the devices, and what HIP asks about them.

use std::sync::atomic::Ordering::Relaxed;

use ruddle_emu::{Processor, WALL_CLOCK_KHZ};
use ruddle_object::MAX_BLOCK;

use crate::boundary::{Attribute, Context, Out, Visitor, exports};
use crate::machine::{Device, machine};
use crate::status::{Answer, Status, lacks_attribute};

pub const QUEUE_PACKETS: std::ops::RangeInclusive<u32> = 64..=1 << 17;

/// `hsa_agent_t`. It also serves as the handle of a device's one instruction set.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Agent(pub u64);

impl Agent {
    pub const CPU: Self = Self(1);

    pub fn of(device: usize) -> Self {
        Self(2 + device as u64)
    }

    /// The number of its device, or none for the CPU.
    pub fn number(self) -> Answer<Option<usize>> {
        let is_known = (1..Self::of(machine()?.devices.len()).0).contains(&self.0);
        is_known.then(|| (self.0 as usize).checked_sub(2)).ok_or(Status::INVALID_AGENT)
    }

    pub fn device(self) -> Answer<(usize, &'static Device)> {
        let number = self.number()?.ok_or(Status::INVALID_AGENT)?;
        Ok((number, &machine()?.devices[number]))
    }
}

fn describe_device(agent: Agent, attribute: u32, value: Attribute) -> Answer {
    let (number, &Device { processor, ref allocated_bytes }) = agent.device()?;
    let unit = processor.compute_unit();
    match attribute {
        0 => value.put_text::<64>(processor.name()),
        // It dispatches kernels, and has the base profile.
        2 => value.put(1u32),
        4 => value.put(0u32),
        6 => value.put(unit.wave_size()),
        7 => value.put([MAX_BLOCK as u16; 3]),
        8 => value.put(MAX_BLOCK),
        9 => value.put([u32::MAX; 3]),
        10 => value.put(u32::MAX),
        13 => value.put(*QUEUE_PACKETS.start()),
        14 => value.put(*QUEUE_PACKETS.end()),
        // The sizes of caches, and the width and clock of memory, are placeholders: HIP refuses zeros.
        18 => value.put([32u32 << 10, 4 << 20, 0, 0]),
        0xa007 | 0xa008 => value.put(1024u32),
        // The chip's id and revision, and the PCI domain.
        0xa000 | 0xa012 | 0xa00f => value.put(0u32),
        0xa001 => value.put(processor.cache_line_bytes()),
        // Compute units, and those open to a cooperative launch.
        0xa002 | 0xa014 => value.put(processor.compute_units()),
        // The clock of cycles, in MHz.
        0xa003 => value.put(1000u32),
        // The PCI bus.
        0xa006 => value.put((number as u32 + 1) << 8),
        0xa009 => value.put_text::<64>(&processor.product()),
        // Waves and SIMDs in a compute unit.
        0xa00a => value.put(unit.waves()),
        0xa00b => value.put(unit.simds()),
        // No registers flush the host's data path.
        0xa00e => value.put([0usize; 2]),
        // Cooperative queues. On gfx90a HIP would set up the global wave sync, which is not emulated.
        0xa010 => value.put(processor != Processor::Gfx90a),
        0xa011 => value.put_text::<21>(&format!("GPU-{:016x}", agent.0)),
        // The host cannot reach managed memory while it is on a device.
        0xa013 => value.put(false),
        0xa015 => value.put(machine()?.memory_bytes.saturating_sub(allocated_bytes.load(Relaxed))),
        0xa016 => value.put(u64::from(WALL_CLOCK_KHZ) * 1000),
        // Copy engines, and those for links between devices.
        0xa10a => value.put(crate::copy::ENGINES),
        0xa10b => value.put(0u32),
        0xa113 => value.put(Agent::CPU),
        // It is no APU, and has no extensions of the packet format.
        0xa114 | 0xa115 => value.put([0u8; 8]),
        _ => lacks_attribute("hsa_agent_get_info", attribute),
    }
}

exports! {
    fn hsa_iterate_agents(visitor: Visitor<Agent>, context: Context) {
        let devices = (0..machine()?.devices.len()).map(Agent::of);
        visitor.visit([Agent::CPU].into_iter().chain(devices), context)
    }

    fn hsa_agent_get_info(agent: Agent, attribute: u32, value: Attribute) {
        match (attribute, agent.number()?) {
            (0 | 0xa009, None) => value.put_text::<64>("CPU"),
            // Its node, for HSA and for the driver.
            (16 | 0xa004, _) => value.put(agent.0 as u32 - 1),
            // Whether it is a GPU.
            (17, device) => value.put(u32::from(device.is_some())),
            // It has no extensions, and so no images.
            (20, _) => value.put([0u8; 128]),
            // The version, 1.1.
            (21 | 22, _) => value.put(1u16),
            (_, None) => lacks_attribute("hsa_agent_get_info for the CPU", attribute),
            _ => describe_device(agent, attribute, value),
        }
    }

    fn hsa_agent_extension_supported(_: u16, agent: Agent, _: u16, _: u16, result: Out<bool>) {
        agent.number().and_then(|_| result.set(false))
    }

    fn hsa_agent_iterate_isas(agent: Agent, visitor: Visitor<Agent>, context: Context) {
        visitor.visit(agent.number()?.map(|_| agent), context)
    }

    fn hsa_isa_get_info_alt(isa: Agent, attribute: u32, value: Attribute) {
        let name = format!("amdgcn-amd-amdhsa--{}\0", isa.device()?.1.processor.target());
        match attribute {
            0 => value.put(name.len() as u32),
            1 => value.put_all(name.as_bytes()),
            _ => lacks_attribute("hsa_isa_get_info_alt", attribute),
        }
    }
}
