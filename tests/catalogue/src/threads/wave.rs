//! Votes and shuffles.

use crate::prelude::*;

on_host! {
    pub const PAGE: Page = Page {
        file: "waves",
        title: "Votes and shuffles",
        introduction: "These work over a wave's active lanes. Each is checked in full waves, in a \
            block's last wave, and under a branch. A shuffle moves any `Pod` value, 32 bits at a time.",
        lists: &[VOTES, SHUFFLES, KEYS],
    };

    /// Whether a thread takes part. Waves take turns: all lanes, a random half, a few, all but one,
    /// all lanes again, none, and one.
    pub fn takes_part(rng: &mut Rng, Place { wave, lane, wave_size, .. }: Place) -> u32 {
        let chosen = wave * 5 % wave_size;
        [true, rng.bool(), rng.u8(..8) == 0, lane != chosen, true, false, lane == chosen][wave % 7].into()
    }

    /// A check of the active lanes, in which the last wave of some blocks is not full. `draw` makes
    /// the arguments, given whether the thread takes part.
    pub fn in_waves<A: Row, R: Value>(
        draw: impl Fn(&mut Rng, Place, u32) -> A + 'static,
        model: impl Fn(&Group<A>, usize) -> Option<R> + 'static,
    ) -> Check<A, R> {
        let draw = move |rng: &mut Rng, place| {
            let active = takes_part(rng, place);
            draw(rng, place, active)
        };
        let launches = [((4, 1, 1), (256, 1, 1)), ((7, 1, 1), (7, 5, 3)), ((7, 1, 1), (65, 1, 1))];
        by_wave(model).inputs(draw).launches(launches)
    }

    /// `model` gets the masks of the active lanes and of those that vote yes.
    fn voted<R: Value>(model: fn(u64, u64) -> R) -> Check<(u32, u32), R> {
        let vote = |rng: &mut Rng, wave| [0, 1, rng.u32(..2), (rng.u8(..32) == 0).into()][wave % 4];
        in_waves(move |rng, place, active| (active, vote(rng, place.wave)), move |wave, own| {
            let mask = |holds: fn(&(u32, u32)) -> bool| {
                (0..).zip(wave.inputs).filter(|(_, it)| holds(it)).map(|(lane, _)| 1 << lane).sum()
            };
            let (active, yes) = (mask(|it| it.0 != 0), mask(|it| it.0 != 0 && it.1 != 0));
            (active >> own & 1 == 1).then(|| model(active, yes))
        })
    }

    /// Each lane gets the value of the lane that `source` makes from its own, its operand and the
    /// wave's size.
    fn shuffled<T: Value>(
        operand: fn(&mut Rng, Place) -> u32,
        source: fn(u64, u64, u64) -> u64,
    ) -> Check<(u32, T, u32), T> {
        let draw = move |rng: &mut Rng, place, active| (active, T::random(rng), operand(rng, place));
        in_waves(draw, move |wave, own| {
            let (active, _, operand) = wave.inputs[own];
            let from = source(own as u64, operand.into(), wave.wave_size as u64);
            wave.inputs.get(from as usize).filter(|from| active != 0 && from.0 != 0).map(|from| from.1)
        })
    }

    /// Each lane has one of `keys`, and `model` gets the mask of the active lanes that have the same.
    fn keyed<T: Value + PartialEq, R: Value>(keys: &'static [T], model: fn(u64) -> R) -> Check<(u32, T), R> {
        in_waves(|rng, _, active| (active, keys[rng.usize(..keys.len())]), move |wave, own| {
            let peers = (0..).zip(wave.inputs).filter(|(_, it)| it.0 != 0 && it.1 == wave.inputs[own].1);
            (wave.inputs[own].0 != 0).then(|| model(peers.map(|(lane, _)| 1 << lane).sum()))
        })
    }

    /// Mostly a lane or a little more, and sometimes any number.
    pub fn any_lane(rng: &mut Rng, _: Place) -> u32 {
        [rng.u32(..8), rng.u32(..70), rng.u32(..70), rng.u32(..), !rng.u32(..4)][rng.usize(..5)]
    }

    fn one_lane(_: &mut Rng, place: Place) -> u32 {
        place.wave as u32 * 11
    }
}

entries! { VOTES:
    wave_active: "wave::active", hip "__activemask()",
    |_lanes: Active, _yes: u32| -> u64 { wave::active() },
    voted(|active, _| active);

    wave_ballot: "wave::ballot", hip "__ballot",
    |_lanes: Active, x: u32| -> u64 { wave::ballot(x != 0) },
    voted(|_, yes| yes);

    wave_any: "wave::any", hip "__any",
    |_lanes: Active, x: u32| -> u32 { wave::any(x != 0).into() },
    voted(|_, yes| (yes != 0).into());

    wave_all: "wave::all", hip "__all",
    |_lanes: Active, x: u32| -> u32 { wave::all(x != 0).into() },
    voted(|active, yes| (yes == active).into());

    wave_count_below: "wave::count_below", hip "__popcll(mask & __lanemask_lt())",
    |mask: u64| -> u32 { wave::count_below(mask) },
    by_wave(|wave: &Group<(u64,)>, own| {
        Some((0..own).filter(|lane| wave.inputs[own].0 >> lane & 1 == 1).count() as u32)
    });
}

entries! { SHUFFLES:
    shuffle_u32: "wave::shuffle", hip "__shfl",
    |_lanes: Active, x: u32, from: u32| -> u32 { wave::shuffle(x, from) },
    shuffled(any_lane, |_, from, size| from % size);

    shuffle_f64: "wave::shuffle", hip "__shfl",
    |_lanes: Active, x: f64, from: u32| -> f64 { wave::shuffle(x, from) },
    shuffled(any_lane, |_, from, size| from % size);

    shuffle_array: "wave::shuffle", hip "",
    |_lanes: Active, x: [u16; 3], from: u32| -> [u16; 3] { wave::shuffle(x, from) },
    shuffled(any_lane, |_, from, size| from % size);

    shuffle_up_f32: "wave::shuffle_up", hip "__shfl_up",
    |_lanes: Active, x: f32, delta: u32| -> f32 { wave::shuffle_up(x, delta) },
    shuffled(any_lane, |own, delta, _| own.checked_sub(delta).unwrap_or(own));

    shuffle_down_f32: "wave::shuffle_down", hip "__shfl_down",
    |_lanes: Active, x: f32, delta: u32| -> f32 { wave::shuffle_down(x, delta) },
    shuffled(any_lane, |own, delta, size| if own + delta < size { own + delta } else { own });

    shuffle_xor_u64: "wave::shuffle_xor", hip "__shfl_xor",
    |_lanes: Active, x: u64, mask: u32| -> u64 { wave::shuffle_xor(x, mask) },
    shuffled(any_lane, |own, mask, size| (own ^ mask) % size);

    broadcast_u32: "wave::broadcast", hip "__builtin_amdgcn_readlane",
    |_lanes: Active, x: u32, from: u32| -> u32 { wave::broadcast(x, from) },
    shuffled(one_lane, |_, from, size| from % size);

    broadcast_f64: "wave::broadcast", hip "",
    |_lanes: Active, x: f64, from: u32| -> f64 { wave::broadcast(x, from) },
    shuffled(one_lane, |_, from, size| from % size);

    broadcast_first_u32: "wave::broadcast_first", hip "__builtin_amdgcn_readfirstlane",
    |_lanes: Active, x: u32| -> u32 { wave::broadcast_first(x) },
    in_waves(|rng, _, active| (active, rng.u32(..)), |wave, own| {
        wave.inputs.iter().find(|lane| lane.0 != 0 && wave.inputs[own].0 != 0).map(|lane| lane.1)
    });
}

entries! { KEYS:
    match_any_u8: "wave::match_any", hip "__match_any",
    |_lanes: Active, key: u8| -> u64 { wave::match_any(key) },
    keyed(&[0, 1, 2, 4, 8, 16, 32, 64, 128, 255], |peers| peers);

    match_any_u32: "wave::match_any", hip "__match_any",
    |_lanes: Active, key: u32| -> u64 { wave::match_any(key) },
    keyed(&[0, 1, 7, 1 << 31, u32::MAX], |peers| peers);

    match_any_u64: "wave::match_any", hip "__match_any",
    |_lanes: Active, key: u64| -> u64 { wave::match_any(key) },
    keyed(&[0, 1, 1 << 32, (1 << 32) + 1], |peers| peers);

    for_each_distinct_u32: "wave::for_each_distinct", hip "",
    |_lanes: Active, key: u32| -> u64 { wave::for_each_distinct(key, |_| wave::active()) },
    keyed(&[0, 1, 7, 1 << 31, u32::MAX], |peers| peers);
}
