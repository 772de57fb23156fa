//! The kernel that runs a [`Program`].
//!
//! Between stages a tile is in shared memory, so a pass reads global memory once and writes it once.

use ruddle_device::{Atomic, Scatter, Tickets, arch, barrier, dynamic_shared, kernel};

use crate::Real;
use crate::butterfly::with_radix;
use crate::instances::{IS_AMD, has_radix, has_role, has_wide, max_block};
use crate::program::{NARROW, Program, Stage, end, flag};
use crate::role::{ANY, MOVE, ROLES, SUM};
use crate::stage::Butterfly;
use crate::ticket::Ticket;
use crate::tile::Tile;

/// Runs one pass from `input` to `middle`, or that and a second from `middle` to `output`. With fused
/// passes, `counters` has a zero for each unit, and one more.
///
/// The arrays are pointers because they may be one and the same.
///
/// # Safety
///
/// Each array has as many items as `lengths` says, and its complex numbers are aligned to their size. The program,
/// the launch and the table were made for each other and for these arrays. The program gives no item to two
/// butterflies at once, unless both only read it.
#[kernel(max_block = max_block(size_of::<T>(), MOST))]
#[expect(clippy::too_many_arguments)]
pub unsafe fn transform<T: Real, const MOST: usize>(
    tickets: Tickets,
    counters: &[Atomic<u64>],
    table: &[T::Pair],
    input: *const T,
    middle: *mut T,
    output: *mut T,
    lengths: [usize; 3],
    program: &Program,
) {
    assert!(
        MOST == NARROW || has_wide(arch().is_amd(), |it| arch().has(it)),
        "this GPU has no wide instance"
    );
    let Some(ticket) = Ticket::draw(tickets, counters, program) else { return };
    // SAFETY: the caller vouches for the arrays.
    let view = |start: *mut T, len| unsafe { Scatter::from_raw_parts(start, len) };
    let (input, output) = match ticket.is_second {
        false => (view(input.cast_mut(), lengths[0]), view(middle, lengths[1])),
        true => (view(middle, lengths[1]), view(output, lengths[2])),
    };
    let pass = &program.passes[usize::from(ticket.is_second)];
    let (start, lanes) = pass.tiles.find(ticket.tile);
    let tile = Tile {
        pass,
        lanes,
        index: start.index as u32,
        input: input.skip(start.from),
        output: output.skip(start.to),
        shared: dynamic_shared(),
        table: &table[pass.table as usize..],
    };

    if !IS_AMD {
        tile.prefetch();
    }
    match pass.ends[0].kind {
        end::HALVES => tile.load_halves(),
        end::COPY if const { MOST == NARROW } => {
            tile.each_butterfly(&pass.ends[0].stage, |place| tile.copy_in(place))
        }
        _ => {}
    }
    // This loop stays in the kernel's own function. Each function round it would take LLVM as long again to inline.
    // Only the index is carried round. A pointer would make PTX copy the program to a stack.
    let mut index = 0;
    loop {
        let stage = &pass.stages[index % pass.stages.len()];
        let Stage { radix, role, flags, butterflies, round, .. } = *stage;
        if flags & flag::WAITS != 0 {
            barrier();
        }
        macro_rules! each_round {
            ($first:ident => $body:expr) => {{
                let mut $first = 0;
                loop {
                    $body;
                    $first += round;
                    if $first >= butterflies {
                        break;
                    }
                }
            }};
        }
        macro_rules! roles {
            ($($role:literal)*) => {
                match role as usize {
                    SUM if const { MOST == NARROW } => tile.sum(stage),
                    MOVE if const { MOST == NARROW } => tile.move_points(stage),
                    $($role if const { has_role(MOST, $role) } => {
                        with_radix!(R = radix => if const { has_role(MOST, $role) && has_radix(MOST, R) && ROLES[$role].has(R) } {
                            each_round!(first => Butterfly::<T, $role, MOST>::new(&tile, stage, first).run::<R>());
                        })
                    })*
                    _ => each_round!(first => {
                        let butterfly = Butterfly::<T, ANY, MOST>::new(&tile, stage, first);
                        with_radix!(R = radix => if const { has_radix(MOST, R) } { butterfly.run::<R>() });
                    }),
                }
            };
        }
        roles!(1 2 3 4 5 6 7 8 9 10 11);
        index = usize::from(stage.next);
        if index == 0 {
            break;
        }
    }
    if pass.ends[1].kind != end::DIRECT {
        barrier();
        match pass.ends[1].kind {
            end::HALVES => tile.store_halves(),
            _ if const { MOST == NARROW } => {
                tile.each_butterfly(&pass.ends[1].stage, |place| tile.copy_out(place))
            }
            _ => {}
        }
    }
    ticket.finish(counters, program);
}
