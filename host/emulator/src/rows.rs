//! Applying a function of one lane to whole rows, with the host's vector instructions.

use std::sync::Arc;

use crate::gang::{Gang, MOST_WAVES};
use crate::lanes::{Function, Operand, Output, Places, Step, Type, vectorised};
use crate::registers::{LANES, Row, Scalar, active, join};
use crate::wave::Wave;

/// One source of an operation.
#[derive(Clone, Copy)]
struct Source {
    place: usize,
    step: usize,
    /// All ones if each wave has its own rows, and zero if the first has them for all.
    own: usize,
}

impl Source {
    #[inline(always)]
    fn new(gang: &Gang, places: &Places, index: usize) -> Self {
        let place = places.sources[index].into();
        let own = if places.common[index] && gang.is_common(place) { 0 } else { usize::MAX };
        Self { place, step: places.step.into(), own }
    }

    #[inline(always)]
    fn row<'g>(self, gang: &'g Gang, wave: usize, word: usize) -> &'g Row {
        &gang.rows(wave & self.own)[self.place + word * self.step]
    }

    #[inline(always)]
    fn reader<'g, T: Operand>(self, gang: &'g Gang, wave: usize) -> Reader<'g> {
        Reader {
            low: if T::TYPE.words() > 0 { self.row(gang, wave, 0) } else { &Row::ZERO },
            high: if T::TYPE.words() > 1 { self.row(gang, wave, 1) } else { &Row::ZERO },
            scalar: match T::TYPE {
                Type::Mask => gang.scalars(wave).word(self.place as u8),
                _ => self.place as u32,
            },
        }
    }
}

/// A source, in one wave.
struct Reader<'r> {
    low: &'r Row,
    high: &'r Row,
    scalar: u32,
}

impl Reader<'_> {
    #[inline(always)]
    fn get<T: Operand>(&self, lane: usize) -> T {
        T::from_bits(match T::TYPE {
            Type::Mask => (self.scalar >> lane & 1).into(),
            Type::Lane => (self.scalar + lane as u32).into(),
            _ => join(self.low.0[lane], self.high.0[lane]),
        })
    }
}

vectorised! {
    /// `MASK` says whether the function's mask is wanted.
    pub fn map<P, F: Function<P>, const MASK: bool>(gang: &mut Gang, places: &Places, function: F) {
        let (a, b) = (Source::new(gang, places, 0), Source::new(gang, places, 1));
        let (c, d) = (Source::new(gang, places, 2), Source::new(gang, places, 3));
        let (value, step, active) = (usize::from(places.value), usize::from(places.step), places.exec);
        let mut masks = [0; MOST_WAVES];
        for wave in 0..gang.len() {
            let exec = gang.scalars(wave).word(active);
            if exec == 0 {
                continue;
            }
            let (a, b) = (a.reader::<F::A>(gang, wave), b.reader::<F::B>(gang, wave));
            let (c, d) = (c.reader::<F::C>(gang, wave), d.reader::<F::D>(gang, wave));
            let (mut low, mut high, mut mask) = (Row::ZERO, Row::ZERO, 0);
            for lane in 0..LANES {
                let (value, bit) = function.call(a.get(lane), b.get(lane), c.get(lane), d.get(lane)).split();
                (low.0[lane], high.0[lane]) = (value as u32, (value >> 32) as u32);
                mask |= u32::from(bit) << lane;
            }
            let registers = &mut gang.vectors()[wave].registers;
            if F::R::VALUE.words() > 0 {
                registers.blend(value, &low, exec);
            }
            if F::R::VALUE.words() > 1 {
                registers.blend(value + step, &high, exec);
            }
            if MASK {
                masks[wave] = mask & exec;
            }
        }
        if let Some(register) = places.mask.filter(|_| MASK) {
            gang.set_words(register, &masks[..gang.len()]);
        }
    }
}

/// Applies `function` a lane at a time. `words` has the widths of three sources and of the result.
pub fn one_by_one(
    function: Arc<dyn Fn([u64; 3]) -> u64 + Send + Sync>,
    words: [usize; 4],
) -> Box<dyn Fn(Places) -> Step> {
    Box::new(move |places| {
        let function = function.clone();
        Box::new(move |gang| {
            let sources = [0, 1, 2].map(|i| (Source::new(gang, &places, i), words[i]));
            for wave in 0..gang.len() {
                for lane in active(gang.scalars(wave).word(places.exec)) {
                    let value = function(sources.map(|(source, words)| {
                        let word = |word| u64::from(source.row(gang, wave, word).0[lane]);
                        (0..words).map(|index| word(index) << (32 * index)).sum()
                    }));
                    let rows = &mut gang.vectors()[wave].registers.rows[places.value.into()..];
                    for word in 0..words[3] {
                        rows[word * usize::from(places.step)].0[lane] = (value >> (32 * word)) as u32;
                    }
                }
            }
        })
    })
}

/// Copies `words` words of `scalar` to every lane of the rows `step` apart from `row` on. If
/// `may_share`, and the scalar is the same in all waves, only the first gets them.
pub fn splat(scalar: Scalar, (row, step, words): (usize, usize, usize), may_share: bool) -> Step {
    let (is_constant, scalar) = (matches!(scalar, Scalar::Constant(_)), scalar.flattened());
    vectorised! {
        fn fill(waves: &mut [Wave], row: usize, step: usize, words: usize, value: impl Fn(&Wave) -> u64) {
            for wave in waves {
                let (value, rows) = (value(wave), &mut wave.registers.rows);
                rows[row] = Row([value as u32; LANES]);
                if words > 1 {
                    rows[row + step] = Row([(value >> 32) as u32; LANES]);
                }
            }
        }
    }
    Box::new(move |gang| {
        if may_share {
            let waves = gang.holders(row..row + words * step, is_constant);
            fill(waves, row, step, words, |wave| scalar.read(&wave.registers));
        } else {
            let common = gang.united().map(|registers| scalar.read(registers));
            fill(gang.vectors(), row, step, words, |wave| common.unwrap_or_else(|| scalar.read(&wave.registers)));
        }
    })
}
