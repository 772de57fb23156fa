//! Telling NVIDIA's wave operations which lanes to wait for.
//!
//! `activemask` gives the lanes that happen to be there. A vote among all that have not ended waits
//! for the others, and so gives those that belong there.

use std::collections::HashMap;

use super::operations::{ACTIVE_MASK, Operations, Role};
use super::regions::Flow;
use crate::llvm::{Instruction, Module, Value};

pub const VOTE: &str = "llvm.nvvm.vote.ballot.sync";
/// `bar.warp.sync`. The lanes may come to different ones.
pub const MEET: &str = "llvm.nvvm.bar.warp.sync";
/// The operations whose first argument is the mask of the lanes to wait for, and which ignore those that have ended.
const MASKED: [&str; 3] = ["llvm.nvvm.shfl.sync", VOTE, MEET];

/// The mask of the lanes that run a function. Those that have ended do no harm in it.
pub fn of_function<'c>(module: &Module<'c>, flow: &Flow<'c>) -> Value<'c> {
    if flow.is_kernel {
        return module.word(u32::MAX);
    }
    module.before(flow.graph.blocks[0].code()[0]).intrinsic(ACTIVE_MASK, &[])
}

/// Replaces each `activemask` but `lanes`, which is the function's. A block has its guard's mask, or
/// else all of those lanes.
pub fn give<'c>(
    module: &Module<'c>,
    flow: &Flow<'c>,
    operations: &Operations<'c>,
    lanes: Value<'c>,
    guards: &HashMap<usize, Value<'c>>,
) {
    for (position, block) in flow.graph.blocks.iter().enumerate() {
        let mut mask = guards.get(&position).copied();
        let among = mask.unwrap_or(lanes);
        for site in block.code().into_iter().filter(|&it| it != lanes) {
            let role = operations.role(site);
            if role == Some(Role::Implicit) {
                // An operation that takes the mask waits for the same lanes as the vote would.
                let takes_it = |it: &Value<'c>| {
                    it.parent_block() == *block && it.calls_any(&MASKED) && it.argument(0) == site
                };
                let takers = Vec::from_iter(site.users().filter(takes_it));
                takers.into_iter().for_each(|it| it.replace_operand(0, among));
                if !site.is_used() {
                    site.erase_call();
                    continue;
                }
                let vote = || module.before(site).intrinsic(VOTE, &[among, module.truth()]);
                site.replace_call(*mask.get_or_insert_with(vote));
                continue;
            }
            if role == Some(Role::Call { in_waves: true }) {
                module.before(site).intrinsic(MEET, &[among]);
            }
            // Lanes may end in a function.
            let is_intrinsic = |it: Value| it.name().starts_with("llvm.");
            if site.instruction() == Instruction::Call
                && !site.named_callee().is_some_and(is_intrinsic)
            {
                mask = None;
            }
        }
    }
}
