//! Allocating memory, and opening it to devices.

use std::sync::atomic::Ordering::Relaxed;

use ruddle_emu::Owner;

use crate::abi::*;
use crate::agent::Agent;
use crate::boundary::{List, Out, exports, given};
use crate::machine::{Machine, machine};
use crate::pool::{COARSE, FINE, Pool};
use crate::status::{Status, lacks};
use crate::{managed, mapping};

/// `hsa_amd_pointer_info_t`, whose first word says how much of it the caller has.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct PointerInfo {
    bytes: u32,
    kind: u32,
    device_start: u64,
    host_start: u64,
    size: u64,
    user_data: u64,
    owner: u64,
    flags: u64,
}

/// The type of a pointer, and the start, size and owner of what it points into.
fn describe(machine: &Machine, address: u64) -> (u32, (u64, u64), Option<Owner>) {
    if let Some((start, size, owner)) = machine.memory.describe(address) {
        let kind = match managed::is_reserved(start) {
            true => HSA_EXT_POINTER_TYPE_RESERVED_ADDR,
            false => HSA_EXT_POINTER_TYPE_HSA,
        };
        return (kind, (start, size), Some(owner));
    }
    match (mapping::describe(address), machine.memory.loan(address)) {
        (Some((bytes, None)), _) => (HSA_EXT_POINTER_TYPE_RESERVED_ADDR, bytes, None),
        (Some((bytes, owner)), _) => (HSA_EXT_POINTER_TYPE_HSA_VMEM, bytes, owner),
        (None, Some(loan)) if !managed::is_opened(loan) => {
            (HSA_EXT_POINTER_TYPE_LOCKED, loan, Some(Owner::Host))
        }
        (None, _) => (HSA_EXT_POINTER_TYPE_UNKNOWN, (0, 0), None),
    }
}

exports! {
    fn hsa_amd_memory_pool_allocate(pool: Pool, size: u64, _: u32, address: Out<u64>) {
        let (machine, owner) = (machine()?, pool.owner()?);
        if size == 0 || !address.is_wanted() {
            return Err(Status::INVALID_ARGUMENT);
        }
        let start = machine.allocate(size, owner)?;
        if let Owner::Device(device) = owner {
            machine.devices[device].allocated_bytes.fetch_add(size, Relaxed);
        }
        address.set(start)
    }

    fn hsa_amd_memory_pool_free(address: u64) {
        let machine = machine()?;
        match machine.memory.free(address) {
            Some((size, Owner::Device(device))) => {
                machine.devices[device].allocated_bytes.fetch_sub(size as u64, Relaxed);
            }
            None if address != 0 => return Err(Status::INVALID_ALLOCATION),
            _ => {}
        }
        Ok(())
    }

    fn hsa_amd_agents_allow_access(count: u32, agents: List<Agent>, _: usize, address: u64) {
        let memory = &machine()?.memory;
        for agent in agents.of(count as usize)? {
            let is_known = agent.number()?.is_none_or(|device| memory.invite(device, address));
            if !is_known && memory.loan(address).is_none() {
                return Err(Status::INVALID_ALLOCATION);
            }
        }
        Ok(())
    }

    fn hsa_amd_memory_lock_to_pool(
        start: u64, size: u64, _: usize, _: i32, _: Pool, _: u32, for_devices: Out<u64>,
    ) {
        if start == 0 || size == 0 || start.checked_add(size).is_none() {
            return Err(Status::INVALID_ARGUMENT);
        }
        for_devices.set(start)?;
        // SAFETY: the caller keeps locked memory mapped.
        unsafe { machine()?.memory.lend(start, size) };
        Ok(())
    }

    fn hsa_amd_memory_unlock(start: u64) {
        machine()?.memory.recall(start).then_some(()).ok_or(Status::INVALID_ARGUMENT)
    }

    /// The specification makes these two hints.
    fn hsa_memory_register(_: u64, _: u64) {
        machine().map(drop)
    }

    fn hsa_memory_deregister(_: u64, _: u64) {
        machine().map(drop)
    }

    fn hsa_amd_pointer_info(address: u64, info: *mut u32, _: usize, count: Out<u32>, _: usize) {
        // SAFETY: the struct begins with its size.
        let room = *given(unsafe { info.as_ref() })?;
        if count.is_wanted() {
            return Err(lacks("the list of agents in hsa_amd_pointer_info"));
        }
        let (kind, (start, size), owner) = describe(machine()?, address);
        let (owner, flags) = match owner {
            Some(Owner::Device(device)) => (Agent::of(device), COARSE),
            Some(Owner::Host) => (Agent::CPU, FINE),
            None => (Agent(0), 0),
        };
        let whole = PointerInfo {
            bytes: room.min(size_of::<PointerInfo>() as u32),
            kind,
            device_start: start,
            host_start: if owner == Agent::CPU { start } else { 0 },
            size,
            user_data: 0,
            owner: owner.0,
            flags: flags.into(),
        };
        let bytes = &bytemuck::bytes_of(&whole)[..whole.bytes as usize];
        // SAFETY: the caller's struct has that many bytes.
        unsafe { info.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }
}
