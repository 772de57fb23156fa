//! Memory pools, and who can reach them.
//!
//! The host is told that it cannot reach a device's memory, as on a card with a small BAR. So HIP
//! writes it only through copies and kernels, which the checker sees.

use ruddle_emu::Owner;

use crate::agent::Agent;
use crate::boundary::{Attribute, Context, Visitor, exports};
use crate::machine::machine;
use crate::status::{Answer, Status, lacks_attribute};

const PAGE_BYTES: usize = 4096;

/// The flags of a global pool.
const KERNEL_ARGUMENTS: u32 = 1;
pub const FINE: u32 = 2;
pub const COARSE: u32 = 4;
const EXTENDED_SCOPE: u32 = 8;
/// In their place, for a block's shared memory.
const SHARED: u32 = 0;

/// `hsa_amd_memory_pool_t`: the agent, and below it a byte of flags.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Pool(u64);

/// `hsa_amd_memory_pool_link_info_t`.
#[derive(Default)]
#[repr(C)]
struct Link {
    latencies_and_bandwidths: [u32; 4],
    has_atomics: [bool; 2],
    is_coherent: bool,
    kind: u32,
    numa_distance: u32,
}

impl Pool {
    fn all(agent: Agent) -> Answer<impl Iterator<Item = Self>> {
        let flags: &[u32] = match agent.number()? {
            None => &[FINE, FINE | KERNEL_ARGUMENTS, COARSE],
            Some(_) => &[COARSE, FINE, FINE | EXTENDED_SCOPE, SHARED],
        };
        Ok(flags.iter().map(move |&flags| Self(agent.0 << 8 | u64::from(flags))))
    }

    fn parts(self) -> Answer<(Agent, u32)> {
        let agent = Agent(self.0 >> 8);
        let exists = Self::all(agent).is_ok_and(|mut all| all.any(|pool| pool == self));
        exists.then_some((agent, self.0 as u32 & 0xff)).ok_or(Status::INVALID_MEMORY_POOL)
    }

    /// The owner of what is allocated in it.
    pub fn owner(self) -> Answer<Owner> {
        match self.parts()? {
            (_, SHARED) => Err(Status::INVALID_ALLOCATION),
            (agent, _) => Ok(agent.number()?.map_or(Owner::Host, Owner::Device)),
        }
    }
}

exports! {
    fn hsa_amd_agent_iterate_memory_pools(agent: Agent, visitor: Visitor<Pool>, context: Context) {
        visitor.visit(Pool::all(agent)?, context)
    }

    fn hsa_amd_memory_pool_get_info(pool: Pool, attribute: u32, value: Attribute) {
        let (agent, flags) = pool.parts()?;
        match (attribute, flags) {
            // The segment.
            (0, _) => value.put(if flags == SHARED { 3u32 } else { 0 }),
            (1, _) => value.put(flags),
            // Its size, and that of the largest allocation.
            (2, SHARED) => value.put(agent.device()?.1.processor.compute_unit().shared_bytes() as usize),
            (2 | 16, _) => value.put(machine()?.memory_bytes),
            // Whether it allocates, and then its granules and alignment.
            (5, _) => value.put(flags != SHARED),
            (6 | 7 | 18, _) => value.put(PAGE_BYTES),
            // Whether all can reach it.
            (15, _) => value.put(agent == Agent::CPU),
            _ => lacks_attribute("hsa_amd_memory_pool_get_info", attribute),
        }
    }

    fn hsa_amd_agent_memory_pool_get_info(agent: Agent, pool: Pool, attribute: u32, value: Attribute) {
        const PCIE: u32 = 2;
        let (never, always, on_request) = (0u32, 1, 2);
        let (owner, flags) = pool.parts()?;
        let access = match agent.number()? {
            _ if agent == owner => always,
            Some(_) if flags != SHARED => on_request,
            _ => never,
        };
        match attribute {
            0 => value.put(access),
            // The hops between them, and each hop.
            1 => value.put(u32::from(access == on_request)),
            2 if access != on_request => Ok(()),
            2 => value.put(Link { has_atomics: [true; 2], kind: PCIE, numa_distance: 20, ..Link::default() }),
            _ => lacks_attribute("hsa_amd_agent_memory_pool_get_info", attribute),
        }
    }
}
