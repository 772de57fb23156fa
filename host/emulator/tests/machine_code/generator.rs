//! Random functions in LLVM IR. Each has one right result: none makes poison or looks into a NaN.

use std::fmt::{self, Write};

use fastrand::Rng;

/// How many `i64` parameters a function has. It returns one.
pub const PARAMETERS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Type {
    item: &'static str,
    bits: u32,
    count: u32,
}

const ITEMS: [(&str, u32); 9] = [
    ("i8", 8),
    ("i16", 16),
    ("i32", 32),
    ("i64", 64),
    ("i128", 128),
    ("half", 16),
    ("bfloat", 16),
    ("float", 32),
    ("double", 64),
];
const I64: Type = Type { item: "i64", bits: 64, count: 1 };

impl Type {
    fn is_float(self) -> bool {
        !self.item.starts_with('i')
    }

    fn of(self, item: &str) -> String {
        if self.count == 1 { item.into() } else { format!("<{} x {item}>", self.count) }
    }

    fn splat(self, value: impl fmt::Display) -> String {
        if self.count == 1 { value.to_string() } else { format!("splat ({} {value})", self.item) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.of(self.item))
    }
}

struct Generator {
    rng: Rng,
    body: String,
    names: usize,
    /// With whether each has been used.
    values: Vec<(String, Type, bool)>,
    /// The few types that this function keeps to, so that its values meet.
    types: Vec<Type>,
    block: String,
}

/// Adds an instruction, and gives its name.
macro_rules! emit {
    ($self:ident, $($format:tt)*) => {{
        let line = format!($($format)*);
        $self.names += 1;
        writeln!($self.body, "  %v{} = {line}", $self.names).unwrap();
        format!("%v{}", $self.names)
    }};
}

/// `@f`, of `steps` operations. With fewer steps, a seed gives the start of the same function.
pub fn function(seed: u64, steps: usize) -> String {
    let mut rng = Rng::with_seed(seed);
    let count = [1, 1, 1, 2, 2, 4][rng.usize(..6)];
    let fitting: Vec<_> =
        ITEMS.into_iter().filter(|&(_, bits)| count == 1 || bits * count <= 128).collect();
    let types = (0..3)
        .map(|_| *rng.choice(&fitting).unwrap())
        .map(|(item, bits)| Type { item, bits, count })
        .collect();
    let mut generator = Generator {
        rng,
        body: String::new(),
        names: 0,
        values: Vec::new(),
        types,
        block: "%entry".into(),
    };
    (0..steps).for_each(|_| generator.step(true));
    let mut hash = "0".to_owned();
    for (name, ty, _) in generator.values.clone().into_iter().filter(|value| !value.2) {
        let word = generator.digest(&name, ty);
        hash = emit!(generator, "call i64 @llvm.fshl(i64 {hash}, i64 {hash}, i64 7)");
        hash = emit!(generator, "add i64 {hash}, {word}");
    }
    let parameters: Vec<_> = (0..PARAMETERS).map(|index| format!("i64 %p{index}")).collect();
    format!(
        "define internal i64 @f({}) alwaysinline {{\nentry:\n{}  ret i64 {hash}\n}}\n",
        parameters.join(", "),
        generator.body
    )
}

impl Generator {
    fn pick<'a>(&mut self, words: &'a str) -> &'a str {
        self.rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
    }

    fn any_type(&mut self) -> Type {
        *self.rng.choice(&self.types).unwrap()
    }

    /// A number in place of a NaN.
    fn number(&mut self, name: &str, ty: Type) -> String {
        let ordered = emit!(self, "fcmp ord {ty} {name}, {name}");
        emit!(self, "select {} {ordered}, {ty} {name}, {ty} {}", ty.of("i1"), ty.splat("0.75"))
    }

    fn digest(&mut self, name: &str, ty: Type) -> String {
        let (name, bits) =
            (if ty.is_float() { self.number(name, ty) } else { name.into() }, ty.bits * ty.count);
        let whole = emit!(self, "bitcast {ty} {name} to i{bits}");
        match bits {
            64 => whole,
            ..64 => emit!(self, "zext i{bits} {whole} to i64"),
            _ => {
                let words = emit!(self, "bitcast i128 {whole} to <2 x i64>");
                emit!(self, "call i64 @llvm.vector.reduce.add(<2 x i64> {words})")
            }
        }
    }

    fn parameter(&mut self, ty: Type) -> String {
        let (index, bits) = (self.rng.usize(..PARAMETERS), ty.bits * ty.count);
        let whole = match bits {
            64 => format!("%p{index}"),
            ..64 => {
                let moved = emit!(self, "lshr i64 %p{index}, {}", bits * self.rng.u32(..64 / bits));
                emit!(self, "trunc i64 {moved} to i{bits}")
            }
            _ => {
                let low = emit!(self, "insertelement <2 x i64> poison, i64 %p{index}, i32 0");
                let both = emit!(self, "insertelement <2 x i64> {low}, i64 %p{}, i32 1", index ^ 1);
                emit!(self, "bitcast <2 x i64> {both} to i128")
            }
        };
        let value = emit!(self, "bitcast i{bits} {whole} to {ty}");
        if ty.is_float() { self.number(&value, ty) } else { value }
    }

    fn operand(&mut self, ty: Type) -> String {
        let known: Vec<_> =
            (0..self.values.len()).rev().filter(|&i| self.values[i].1 == ty).take(4).collect();
        match (self.rng.u32(..8), self.rng.choice(known)) {
            (0, _) if ty.is_float() => {
                ty.splat(self.pick("0.0 -0.0 0.5 1.0 -1.0 2.0 4.0 -4.0 3.0 0.375 224.0"))
            }
            (0, _) => ty.splat(self.pick("0 1 2 3 7 8 16 24 64 65 100 127 -1 -2 -16 -17 -128")),
            (1 | 2, _) | (_, None) => self.parameter(ty),
            (_, Some(index)) => {
                self.values[index].2 = true;
                self.values[index].0.clone()
            }
        }
    }

    fn condition(&mut self, ty: Type) -> String {
        let (a, b) = (self.operand(ty), self.operand(ty));
        match ty.is_float() {
            true if self.rng.u32(..4) == 0 => {
                // Both kinds of NaN, or neither.
                let classes = self.rng.u32(..256) << 2 | (3 * self.rng.u32(..2));
                emit!(self, "call {} @llvm.is.fpclass({ty} {a}, i32 {classes})", ty.of("i1"))
            }
            true => emit!(
                self,
                "fcmp {} {ty} {a}, {b}",
                self.pick("oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno")
            ),
            false => emit!(
                self,
                "icmp {} {ty} {a}, {b}",
                self.pick("eq ne ugt uge ult ule sgt sge slt sle")
            ),
        }
    }

    fn step(&mut self, may_branch: bool) {
        let ty = self.any_type();
        let value = match self.rng.u32(..20) {
            0..3 => self.conversion(ty),
            3 | 4 => {
                let compared = self.any_type();
                let (condition, a, b) =
                    (self.condition(compared), self.operand(ty), self.operand(ty));
                emit!(self, "select {} {condition}, {ty} {a}, {ty} {b}", ty.of("i1"))
            }
            5 | 6 if ty.count > 1 => {
                let (a, b) = (self.operand(ty), self.operand(ty));
                let order: Vec<_> = (0..ty.count)
                    .map(|_| format!("i32 {}", self.rng.u32(..2 * ty.count)))
                    .collect();
                emit!(
                    self,
                    "shufflevector {ty} {a}, {ty} {b}, {} <{}>",
                    ty.of("i32"),
                    order.join(", ")
                )
            }
            7 if may_branch => self.repetition(ty),
            8 if may_branch => self.private_array(ty),
            _ if ty.is_float() => self.float(ty),
            _ => self.integer(ty),
        };
        self.values.push((value, ty, false));
    }

    fn conversion(&mut self, to: Type) -> String {
        let from = self.any_type();
        let (a, sign) = (self.operand(from), self.pick("s u"));
        let operation = match (from.is_float(), to.is_float()) {
            // LLVM rounds these twice, or has no code for them.
            _ if from.bits.max(to.bits) == 128 && from.is_float() != to.is_float() => {
                return self.parameter(to);
            }
            (false, true) if to.item == "bfloat" && from.bits > 16 => return self.parameter(to),
            _ if from.bits == to.bits && (!from.is_float() && self.rng.bool()) || from == to => {
                let value = emit!(self, "bitcast {from} {a} to {to}");
                return if to.is_float() { self.number(&value, to) } else { value };
            }
            (true, false) => return emit!(self, "call {to} @llvm.fpto{sign}i.sat({from} {a})"),
            (false, true) => &format!("{sign}itofp"),
            _ if from.bits == to.bits => return self.parameter(to),
            (true, true) if from.bits < to.bits => "fpext",
            (true, true) => "fptrunc",
            (false, false) if from.bits < to.bits => self.pick("sext zext"),
            (false, false) => "trunc",
        };
        emit!(self, "{operation} {from} {a} to {to}")
    }

    fn call(&mut self, name: &str, ty: Type, operands: usize, further: &str) -> String {
        let operands: Vec<_> =
            (0..operands).map(|_| format!("{ty} {}", self.operand(ty))).collect();
        emit!(self, "call {ty} @llvm.{name}({}{further})", operands.join(", "))
    }

    fn float(&mut self, ty: Type) -> String {
        let name = self.pick("fadd fadd fsub fmul fmul fdiv fneg fabs fma fma sqrt floor ceil trunc roundeven round minimum maximum minimumnum maximumnum copysign ldexp");
        match name {
            "fadd" | "fsub" | "fmul" | "fdiv" => {
                emit!(self, "{name} {ty} {}, {}", self.operand(ty), self.operand(ty))
            }
            "fneg" => emit!(self, "fneg {ty} {}", self.operand(ty)),
            // LLVM rounds some of these twice, and cannot fold the others.
            _ if ty.item == "bfloat" && !name.starts_with('m') => self.parameter(ty),
            "sqrt" => {
                let magnitude = self.call("fabs", ty, 1, "");
                emit!(self, "call {ty} @llvm.sqrt({ty} {magnitude})")
            }
            "fma" => self.call(name, ty, 3, ""),
            "copysign" => {
                let sign = self.operand(ty);
                let sign = self.number(&sign, ty);
                self.call(name, ty, 1, &format!(", {ty} {sign}"))
            }
            "ldexp" => {
                let bytes = Type { item: "i8", bits: 8, ..ty };
                let exponent =
                    emit!(self, "sext {bytes} {} to {}", self.operand(bytes), ty.of("i32"));
                self.call(name, ty, 1, &format!(", {} {exponent}", ty.of("i32")))
            }
            _ => self.call(name, ty, if name.starts_with('m') { 2 } else { 1 }, ""),
        }
    }

    fn integer(&mut self, ty: Type) -> String {
        let name = self.pick("add add sub mul mul and or xor shl lshr ashr udiv urem sdiv srem smin smax umin umax uadd.sat usub.sat sadd.sat ssub.sat abs ctlz cttz ctpop bitreverse bswap fshl fshr uadd ssub umul smul");
        match name {
            "add" | "sub" | "mul" | "and" | "or" | "xor" => {
                emit!(self, "{name} {ty} {}, {}", self.operand(ty), self.operand(ty))
            }
            "shl" | "lshr" | "ashr" => {
                let by = emit!(self, "and {ty} {}, {}", self.operand(ty), ty.splat(ty.bits - 1));
                emit!(self, "{name} {ty} {}, {by}", self.operand(ty))
            }
            "udiv" | "urem" | "sdiv" | "srem" => {
                let (b, truth) = (self.operand(ty), ty.of("i1"));
                let next = emit!(self, "add {ty} {b}, {}", ty.splat(1));
                let safe = emit!(self, "icmp ugt {ty} {next}, {}", ty.splat(1));
                let b = emit!(self, "select {truth} {safe}, {ty} {b}, {ty} {}", ty.splat(7));
                emit!(self, "{name} {ty} {}, {b}", self.operand(ty))
            }
            "uadd" | "ssub" | "umul" | "smul" => {
                let (a, b, truth) = (self.operand(ty), self.operand(ty), ty.of("i1"));
                let both = emit!(
                    self,
                    "call {{{ty}, {truth}}} @llvm.{name}.with.overflow({ty} {a}, {ty} {b})"
                );
                let [value, over] =
                    [0, 1].map(|part| emit!(self, "extractvalue {{{ty}, {truth}}} {both}, {part}"));
                let over = emit!(self, "zext {truth} {over} to {ty}");
                emit!(self, "add {ty} {value}, {over}")
            }
            "abs" | "ctlz" | "cttz" => self.call(name, ty, 1, ", i1 false"),
            "bswap" if ty.bits == 8 => self.parameter(ty),
            "ctpop" | "bitreverse" | "bswap" => self.call(name, ty, 1, ""),
            _ => self.call(name, ty, if name.starts_with("fsh") { 3 } else { 2 }, ""),
        }
    }

    /// A loop that each thread takes from none to three times.
    fn repetition(&mut self, ty: Type) -> String {
        let (start, before) = (self.operand(ty), self.block.clone());
        let turns = emit!(self, "and i64 {}, 3", self.parameter(I64));
        let id = self.names;
        writeln!(self.body, "  br label %head{id}\nhead{id}:").unwrap();
        let turn = emit!(self, "phi i64 [0, {before}], [%turn{id}, %body{id}]");
        let value = emit!(self, "phi {ty} [{start}, {before}], [%next{id}, %body{id}]");
        let more = emit!(self, "icmp ult i64 {turn}, {turns}");
        writeln!(self.body, "  br i1 {more}, label %body{id}, label %after{id}\nbody{id}:")
            .unwrap();
        let outer = self.values.len();
        self.values.push((value.clone(), ty, false));
        self.step(false);
        let other = if ty.is_float() { self.float(ty) } else { self.integer(ty) };
        self.values.truncate(outer);
        let add = if ty.is_float() { "fadd" } else { "add" };
        writeln!(
            self.body,
            "  %next{id} = {add} {ty} {value}, {other}\n  %turn{id} = add i64 {turn}, 1"
        )
        .unwrap();
        writeln!(self.body, "  br label %head{id}\nafter{id}:").unwrap();
        self.block = format!("%after{id}");
        value
    }

    /// An item, chosen at run time, of an array in which another has been replaced.
    fn private_array(&mut self, ty: Type) -> String {
        let len = 4 << self.rng.u32(..4);
        self.names += 1;
        let array = format!("%array{}", self.names);
        self.body.insert_str(0, &format!("  {array} = alloca [{len} x {ty}], addrspace(5)\n"));
        let items = [0; 3].map(|_| self.operand(ty));
        let chosen = [0; 2].map(|_| emit!(self, "and i64 {}, {}", self.parameter(I64), len - 1));
        let indices = (0..len).map(|index| index.to_string()).chain(chosen);
        let mut place = String::new();
        for (number, index) in indices.enumerate() {
            place = emit!(self, "getelementptr {ty}, ptr addrspace(5) {array}, i64 {index}");
            if number <= len {
                writeln!(self.body, "  store {ty} {}, ptr addrspace(5) {place}", items[number % 3])
                    .unwrap();
            }
        }
        emit!(self, "load {ty}, ptr addrspace(5) {place}")
    }
}
