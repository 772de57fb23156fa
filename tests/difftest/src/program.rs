//! Writing a function, and choosing its inputs.

use std::fmt::{self, Write};

use fastrand::Rng;

use crate::operations::{OPERATIONS, Operation};
use crate::types::{ALL, Type, types};

/// How many inputs each thread has to itself. Two more are the same for a whole launch, and so
/// reach the scalar instructions.
pub const OWN: usize = 4;
/// The most values that a program records.
pub const RESULTS: usize = 24;
/// It fills no whole number of waves.
pub const THREADS: usize = 80;
pub const LAUNCHES: usize = 12;
const STATEMENTS: usize = 6;

pub struct Program {
    pub index: u64,
    /// A function called `program_<index>`.
    pub source: String,
    pub launches: Vec<Inputs>,
}

pub struct Inputs {
    pub shared: [u128; 2],
    pub own: Vec<[u128; OWN]>,
}

/// A list of programs, each of which depends on nothing but this and its index.
#[derive(Clone, Copy)]
pub enum Set {
    /// Every operation on every type that has it, once on each thread's own values and once on values
    /// that all share.
    Quick,
    /// Random programs without end, from a seed.
    Random(u64),
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quick => f.write_str("quick"),
            Self::Random(seed) => write!(f, "seed-{seed}"),
        }
    }
}

/// The operations of each program in the quick set. Those of one program are about the same type.
pub fn quick_groups() -> impl Iterator<Item = &'static [Operation]> {
    OPERATIONS.chunk_by(|a, b| a.subject == b.subject).flat_map(|all| all.chunks(RESULTS / 2))
}

impl Set {
    pub fn program(self, index: u64) -> Program {
        match self {
            Self::Quick => {
                let group = quick_groups().nth(index as usize).expect("the set has this program");
                let ty = group[0].subject;
                let writer =
                    Writer { rng: Rng::with_seed(index), plain: true, ..Writer::default() };
                writer.program(index, [ty, ty, ty, Type("u32")], [ty; 2], |writer| {
                    for uniform in [false, true] {
                        writer.uniform = uniform;
                        for operation in group {
                            let value = writer.fill(&operation.template, ty, 0);
                            writer.record(format!("({value})"));
                        }
                    }
                })
            }
            Self::Random(seed) => {
                let mut rng =
                    Rng::with_seed(Rng::with_seed(seed).u64(..) ^ Rng::with_seed(!index).u64(..));
                // With few types, a program's values meet each other. Floats and 32 bits are what GPUs are for.
                let choices: Vec<_> = types(ALL).chain(types("f32 f32 f64 f64 u32 i32")).collect();
                let palette = [(); 3].map(|()| choices[rng.usize(..choices.len())]);
                let own = [0, 0, 1, 2].map(|which| palette[which]);
                let shared = [0, rng.usize(..2)].map(|which| palette[which]);
                let writer = Writer { rng, palette: &palette, ..Writer::default() };
                writer.program(index, own, shared, |writer| {
                    (0..STATEMENTS).for_each(|_| writer.outer_statement())
                })
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Variable {
    number: usize,
    ty: Type,
    /// Its length, if it is an array.
    length: Option<usize>,
    /// Whether it began as the same in all threads.
    uniform: bool,
    /// Whether it has been written since it was last recorded.
    changed: bool,
}

#[derive(Default)]
struct Writer<'a> {
    rng: Rng,
    palette: &'a [Type],
    text: String,
    indent: usize,
    /// Those in scope.
    variables: Vec<Variable>,
    /// Whether expressions may use only uniform variables.
    uniform: bool,
    /// Whether operands are to be the inputs in turn: never constants, and uniform only if all are.
    plain: bool,
    operands: usize,
    names: usize,
    loops: usize,
    results: usize,
}

impl Writer<'_> {
    /// The program whose inputs have these types.
    fn program(
        mut self,
        index: u64,
        own: [Type; OWN],
        shared: [Type; 2],
        body: impl FnOnce(&mut Self),
    ) -> Program {
        let launch = |_| Inputs {
            shared: shared.map(|ty| ty.value(&mut self.rng)),
            own: (0..THREADS).map(|_| own.map(|ty| ty.value(&mut self.rng))).collect(),
        };
        let launches = (0..LAUNCHES).map(launch).collect();
        self.line(format!(
            "fn program_{index}(own: [u128; OWN], first: u128, second: u128, results: &mut [u128; RESULTS]) {{"
        ));
        let sources =
            (0..OWN).map(|at| format!("own[{at}]")).chain(["first".into(), "second".into()]);
        for (position, (ty, source)) in own.into_iter().chain(shared).zip(sources).enumerate() {
            self.declare(ty, None, position >= OWN, format!("Bits::of({source})"));
        }
        body(&mut self);
        self.line("}".into());
        Program { index, source: self.text, launches }
    }

    fn record(&mut self, value: String) {
        self.line(format!("results[{}] = {value}.bits();", self.results));
        self.results += 1;
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn line(&mut self, line: String) {
        self.indent -= usize::from(line.starts_with('}'));
        writeln!(self.text, "{}{line}", "    ".repeat(self.indent)).expect("a string grows");
        self.indent += usize::from(line.ends_with('{'));
    }

    fn declare(&mut self, ty: Type, length: Option<usize>, uniform: bool, value: String) {
        let number = self.names;
        let written = length.map_or(ty.to_string(), |length| format!("[{ty}; {length}]"));
        self.line(format!("let mut v{number}: {written} = {value};"));
        self.variables.push(Variable { number, ty, length, uniform, changed: number >= OWN + 2 });
        self.names += 1;
    }

    /// A statement, and then a record of all that it wrote.
    fn outer_statement(&mut self) {
        self.statement(2);
        for at in 0..self.variables.len() {
            if std::mem::take(&mut self.variables[at].changed) && self.results < RESULTS {
                let place = self.place(self.variables[at]);
                self.record(place);
            }
        }
    }

    /// `depth` is how much deeper blocks may nest.
    fn statement(&mut self, depth: u32) {
        let (outer, ty) = (depth == 2, self.pick(self.palette));
        self.uniform = self.one_in(4);
        match self.rng.u32(..if depth == 0 { 8 } else { 13 }) {
            0..7 if outer => {
                let depth = self.rng.u32(1..4);
                let value = self.expression(ty, depth);
                self.declare(ty, None, self.uniform, value);
            }
            7 if outer => self.array(ty),
            7 if self.loops > 0 => {
                let (leave, which) =
                    (self.pick(&["break", "continue"]), self.rng.usize(..self.loops));
                let condition = self.fill("$bool", ty, 1);
                self.line(format!("if {condition} {{ {leave} 'loop{which}; }}"));
            }
            7 => {
                let line = self.fill("if $bool && $bool { return; }", ty, 1);
                self.line(line);
            }
            0..7 => self.assignment(),
            8 | 9 => {
                let head = self.fill("if $bool {", ty, 2);
                self.block(head, depth);
                if self.one_in(2) {
                    self.block("} else {".into(), depth);
                }
                self.line("}".into());
            }
            10 => {
                let head = self.fill("match $u8 % 7 {", ty, 0);
                self.line(head);
                for pattern in ["0 | 5", "1..=2", "4"] {
                    self.block(format!("{pattern} => {{"), 1);
                    self.line("}".into());
                }
                self.line("_ => {}".into());
                self.line("}".into());
            }
            _ => self.repeat(depth),
        }
    }

    fn block(&mut self, head: String, depth: u32) {
        self.line(head);
        (0..self.rng.u32(1..=2)).for_each(|_| self.statement(depth - 1));
    }

    /// A loop whose count depends on the data.
    fn repeat(&mut self, depth: u32) {
        let (counter, ty) = (self.names, Type("u32"));
        let (count, label) = (self.fill("$u32 % 11", ty, 0), self.loops);
        if self.one_in(2) {
            self.line(format!("'loop{label}: for step in 0..{count} {{"));
        } else {
            let condition = self.fill("$bool", ty, 1);
            self.line(format!("let mut steps{counter} = 0..9;"));
            self.line(format!(
                "'loop{label}: while {condition} && let Some(step) = steps{counter}.next() {{"
            ));
        }
        self.declare(ty, None, true, "step".into());
        self.loops += 1;
        (0..self.rng.u32(1..=3)).for_each(|_| self.statement(depth - 1));
        self.loops -= 1;
        self.variables.pop();
        self.line("}".into());
    }

    /// Short arrays stay in registers, and long ones go to scratch memory.
    fn array(&mut self, ty: Type) {
        self.uniform = false;
        let (length, value) = (self.pick(&[2, 3, 4, 7, 8, 16, 21, 40]), self.expression(ty, 0));
        self.declare(ty, Some(length), false, format!("[{value}; {length}]"));
        (0..2).for_each(|_| self.assign(self.variables.len() - 1));
    }

    fn assignment(&mut self) {
        let at = self.rng.usize(..self.variables.len());
        let array = self.variables.iter().rposition(|variable| variable.length.is_some());
        let at = array.filter(|_| self.one_in(2)).unwrap_or(at);
        self.assign(at);
    }

    fn assign(&mut self, at: usize) {
        let variable = self.variables[at];
        self.variables[at].changed = true;
        let line = match variable.length {
            Some(length) if self.one_in(4) => {
                let (from, to) = (self.index(length), self.index(length));
                format!("v{}.swap({from}, {to});", variable.number)
            }
            _ => {
                let depth = self.rng.u32(1..3);
                format!("{} = {};", self.place(variable), self.expression(variable.ty, depth))
            }
        };
        self.line(line);
    }

    fn index(&mut self, length: usize) -> String {
        let numbers = self.visible(|variable| variable.length.is_none());
        format!("(v{}.bits() as u32 % {length}) as usize", self.pick(&numbers).number)
    }

    fn place(&mut self, Variable { number, length, .. }: Variable) -> String {
        match length {
            Some(length) => format!("v{number}[{}]", self.index(length)),
            None => format!("v{number}"),
        }
    }

    fn visible(&self, wanted: impl Fn(&Variable) -> bool) -> Vec<Variable> {
        let all = self.variables.iter().copied();
        let suits = |variable: &Variable| {
            variable.uniform == self.uniform || variable.uniform && !self.plain
        };
        all.filter(|variable| suits(variable) && wanted(variable)).collect()
    }

    fn expression(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 {
            return self.leaf(ty);
        }
        // Operations on the palette's types come up most.
        let anything = self.one_in(5);
        let suits = |it: &&Operation| {
            it.result == ty && (anything || it.subject == ty || self.palette.contains(&it.subject))
        };
        let operation = self.pick(&OPERATIONS.iter().filter(suits).collect::<Vec<_>>());
        let text = self.fill(&operation.template, operation.subject, depth - 1);
        match self.rng.u32(..100) {
            0 => format!("outlined(|| {text})"),
            1 => format!("outlined(move || {text})"),
            _ => format!("({text})"),
        }
    }

    fn operand(&mut self, choices: &[Variable]) -> Variable {
        self.operands += 1;
        if self.plain { choices[self.operands % choices.len()] } else { self.pick(choices) }
    }

    fn leaf(&mut self, ty: Type) -> String {
        let alike = self.visible(|variable| variable.ty == ty);
        if !alike.is_empty() {
            let variable = self.operand(&alike);
            return self.place(variable);
        }
        let variable = self.operand(&self.visible(|_| true));
        let place = self.place(variable);
        match (ty.0, variable.ty.0) {
            ("bool" | "char", _) | (_, "bool" | "char") => format!("{ty}::of({place}.bits())"),
            _ if self.one_in(2) => format!("{ty}::of({place}.bits())"),
            _ => format!("({place} as {ty})"),
        }
    }

    /// Fills the holes of a template that is about `subject`, with expressions of at most `depth`.
    fn fill(&mut self, template: &str, subject: Type, depth: u32) -> String {
        let (mut text, mut rest, mut holes) = (String::new(), template, 0);
        while let Some(start) = rest.find(['$', '#']) {
            text += &rest[..start];
            rest = &rest[start + 1..];
            let word;
            (word, rest) =
                rest.split_at(rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len()));
            text += &match Type::named(word) {
                // Never the first, lest all be constant.
                Some(ty) if holes > 0 && !self.plain && self.one_in(6) => {
                    ty.literal(ty.value(&mut self.rng))
                }
                Some(ty) => {
                    let depth = if holes == 0 { depth } else { self.rng.u32(..=depth) };
                    holes += 1;
                    self.expression(ty, depth)
                }
                None => self.constant(word, subject),
            };
        }
        text + rest
    }

    fn constant(&mut self, kind: &str, ty: Type) -> String {
        let value = ty.value(&mut self.rng);
        match kind {
            "shift" => self.rng.u32(..ty.bits()).to_string(),
            "divisor" if value == 0 || value.count_ones() == ty.bits() => ty.literal(10),
            _ => ty.literal(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_seed_and_the_index_decide_a_program() {
        let body = |seed, index| {
            let program = Set::Random(seed).program(index);
            (program.source.split_once('\n').unwrap().1.to_owned(), program.launches[0].own.clone())
        };
        assert_eq!(body(1, 2), body(1, 2));
        assert_ne!(body(1, 2), body(2, 1));
        assert_ne!(body(1, 2), body(1, 3));
    }
}
