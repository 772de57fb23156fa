//! What compiled code says of its kernels and globals.
//!
//! Version 1 is UTF-8 text. A code object has it in the section [`NAME`], which is not loaded. PTX has each
//! line in a comment, after that name and a space, and percent-encoded. A line's columns are separated by
//! tabs, and its first is a symbol or empty:
//!
//! | Second column | The rest |
//! |---|---|
//! | `kernel` | The id, a type with its generic arguments, `max_block`, the block's three sides, `min_waves` and `stack`. Zero is none |
//! | `doc` | Of the kernel above: a line of its doc comments |
//! | `parameter` | Of the kernel above: its name, [`Kind`], [`Access`] and type, and its item's type, size and alignment |
//! | `global` | The id, and its type, size and alignment |
//! | `field` | Of the item above: a [`Field`]'s path, offset, count and scalar |
//! | `rule` | Of the item above: a [`Rule`]'s depth, path, offset, size and test |
//!
//! What rustc emits also has a line `build` for each kernel, which the link step follows and does not store.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::description::{Access, Bounds, Kind, Passing};
use crate::validity::{Rule, Test};

/// The name of the section, which carries the format's version.
pub const NAME: &str = ".ruddle.signature.v1";

/// Those of one code object, or of one text of PTX.
#[derive(Clone, Debug, Default)]
pub struct Signatures {
    /// Its kernels.
    pub kernels: Vec<Kernel>,
    /// Its globals.
    pub globals: Vec<Global>,
}

/// One compiled form of a kernel.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// What a driver finds it by.
    pub symbol: String,
    /// Its [id](crate::description).
    pub id: String,
    /// A type that has its generic arguments.
    pub instance: String,
    /// Its doc comments. Each line ends with a line break.
    pub doc: String,
    /// Its launch bounds.
    pub bounds: Bounds,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// [Those of its description](crate::description::Kernel::blocks). Only the link step has them.
    pub blocks: Vec<u32>,
    /// Whether it may have no scratch memory. Only the link step knows.
    pub no_scratch: bool,
}

/// A `#[global]`.
#[derive(Clone, Debug)]
pub struct Global {
    /// What a driver finds it by.
    pub symbol: String,
    /// Its [id](crate::description).
    pub id: String,
    /// Its type.
    pub item: Item,
}

/// One of a kernel's parameters. It displays as `input: &[f32]`.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// How it is passed.
    pub kind: Kind,
    /// What the kernel may do with its items.
    pub access: Access,
    /// Its whole type, with paths.
    pub type_name: String,
    /// The value, or what it points to.
    pub item: Item,
}

/// A type whose bytes both sides use.
#[derive(Clone, Debug)]
pub struct Item {
    /// Its name, with paths.
    pub type_name: String,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
    /// The scalars in it, in the order of their declarations.
    pub fields: Vec<Field>,
    /// What its bytes must keep to. There are none if any bytes will do.
    pub rules: Vec<Rule>,
}

/// A scalar in an item, or its like in each element of the arrays around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Such as `corners[].x`. It is empty if the item is the scalar.
    pub path: String,
    /// The first one's offset in the item, in bytes.
    pub offset: u64,
    /// How many there are.
    pub count: u64,
    /// A primitive type such as `f32`, with `u64` for `usize`; `f16` or `bf16`; `enum` and each variant, as
    /// `Name=1`; or [`OPAQUE`].
    pub scalar: String,
}

/// The scalar of a pointer, or of whatever else is no number.
pub const OPAQUE: &str = "?";

/// The number of a line that is not as the format has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub usize);

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {} of its signatures is malformed", self.0)
    }
}

impl Signatures {
    /// Reads the text of version 1.
    pub fn parse(text: &str) -> Result<Self, Malformed> {
        let (mut all, mut in_global) = (Self::default(), false);
        for (number, line) in (1..).zip(text.lines()) {
            // No line has eleven columns.
            let columns: Vec<_> = line.splitn(11, '\t').collect();
            all.add(&columns, &mut in_global).ok_or(Malformed(number))?;
        }
        Ok(all)
    }

    fn add(&mut self, columns: &[&str], in_global: &mut bool) -> Option<()> {
        match *columns {
            [symbol, "kernel", id, instance, most, x, y, z, waves, stack] => {
                let [most, x, y, z, waves, stack] =
                    [most, x, y, z, waves, stack].map(|it| it.parse::<u32>().ok());
                let bounds = Bounds {
                    max_block: most?,
                    block: Some([x?, y?, z?]).filter(|block| !block.contains(&0)),
                    min_waves: Some(waves?).filter(|&waves| waves != 0),
                    stack: Some(stack?).filter(|&bytes| bytes != 0),
                };
                let [symbol, id, instance] = [symbol, id, instance].map(String::from);
                let (doc, parameters, blocks, no_scratch) = Default::default();
                self.kernels.push(Kernel {
                    symbol,
                    id,
                    instance,
                    doc,
                    bounds,
                    parameters,
                    blocks,
                    no_scratch,
                });
                *in_global = false;
            }
            ["", "doc", line] if !*in_global => self.kernels.last_mut()?.doc.extend([line, "\n"]),
            ["", "build", scratch, blocks] => {
                let kernel = self.kernels.last_mut()?;
                kernel.no_scratch = scratch == "no_scratch";
                kernel.blocks =
                    blocks.split_whitespace().map(|it| it.parse().ok()).collect::<Option<_>>()?;
            }
            ["", "parameter", name, kind, access, type_name, item, size, align] if !*in_global => {
                self.kernels.last_mut()?.parameters.push(Parameter {
                    name: name.into(),
                    kind: Kind::from_word(kind)?,
                    access: Access::from_word(access)?,
                    type_name: type_name.into(),
                    item: Item::parse(item, size, align)?,
                });
            }
            [symbol, "global", id, item, size, align] => {
                let item = Item::parse(item, size, align)?;
                self.globals.push(Global { symbol: symbol.into(), id: id.into(), item });
                *in_global = true;
            }
            ["", "field", path, offset, count, scalar] => {
                let item = self.last_item(*in_global)?;
                let (offset, count) = (offset.parse().ok()?, count.parse().ok()?);
                item.fields.push(Field { path: path.into(), offset, count, scalar: scalar.into() });
            }
            ["", "rule", depth, path, offset, size, test] => {
                let (depth, offset, size) =
                    (depth.parse().ok()?, offset.parse().ok()?, size.parse().ok()?);
                let rule =
                    Rule { depth, path: path.into(), offset, size, test: Test::parse(test)? };
                self.last_item(*in_global)?.rules.push(rule);
            }
            _ => return None,
        }
        Some(())
    }

    fn last_item(&mut self, in_global: bool) -> Option<&mut Item> {
        Some(match in_global {
            true => &mut self.globals.last_mut()?.item,
            false => &mut self.kernels.last_mut()?.parameters.last_mut()?.item,
        })
    }

    /// The kernel that has this symbol, or else all whose paths end with `name`, such as `filters::blur`.
    pub fn kernels_named(&self, name: &str) -> Vec<&Kernel> {
        if let Some(kernel) = self.kernels.iter().find(|kernel| kernel.symbol == name) {
            return alloc::vec![kernel];
        }
        let is_named = |kernel: &&Kernel| {
            let start = path_of(&kernel.id).strip_suffix(name);
            start.is_some_and(|start| start.is_empty() || start.ends_with("::"))
        };
        self.kernels.iter().filter(is_named).collect()
    }

    /// The id and the items of each kernel and global.
    pub fn items_mut(&mut self) -> impl Iterator<Item = (&str, Vec<&mut Item>)> {
        let kernels = self.kernels.iter_mut().map(|Kernel { id, parameters, .. }| {
            (id.as_str(), parameters.iter_mut().map(|parameter| &mut parameter.item).collect())
        });
        kernels.chain(self.globals.iter_mut().map(|it| (it.id.as_str(), alloc::vec![&mut it.item])))
    }
}

/// The text of version 1.
impl fmt::Display for Signatures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Kernel { symbol, id, instance, doc, bounds, parameters, .. } in &self.kernels {
            let ([x, y, z], most) = (bounds.block.unwrap_or_default(), bounds.max_block);
            let [waves, stack] = [bounds.min_waves, bounds.stack].map(Option::unwrap_or_default);
            write!(f, "{symbol}\tkernel\t{id}\t{instance}\t{most}\t{x}\t{y}\t{z}")?;
            writeln!(f, "\t{waves}\t{stack}")?;
            doc.lines().try_for_each(|line| writeln!(f, "\tdoc\t{line}"))?;
            for Parameter { name, kind, access, type_name, item } in parameters {
                write!(f, "\tparameter\t{name}\t{}\t{}\t{type_name}", kind.word(), access.word())?;
                item.write(f)?;
            }
        }
        self.globals.iter().try_for_each(|Global { symbol, id, item }| {
            write!(f, "{symbol}\tglobal\t{id}")?;
            item.write(f)
        })
    }
}

impl Kernel {
    /// Whether its first parameter is a `Grid`.
    pub fn is_cooperative(&self) -> bool {
        self.parameters.first().is_some_and(|first| first.kind == Kind::Grid)
    }

    /// The bytes of its arguments, with the padding between them.
    pub fn argument_bytes(&self) -> u64 {
        self.parameters.iter().fold(0u64, |end, parameter| {
            let (size, align) = match parameter.passing() {
                Passing::Nothing => (0, 1),
                Passing::Integer | Passing::Bytes => (parameter.item.size, parameter.item.align),
                Passing::Pointer(lengths) => (8 + 8 * lengths, 8),
            };
            end.checked_next_multiple_of(align).unwrap_or(u64::MAX).saturating_add(size)
        })
    }
}

impl Parameter {
    /// Its machine-level arguments.
    pub fn passing(&self) -> Passing {
        self.kind.passing(self.item.size, self.item.align)
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, short(&self.type_name))
    }
}

impl Item {
    fn parse(type_name: &str, size: &str, align: &str) -> Option<Self> {
        let align = align.parse().ok().filter(|align: &u64| align.is_power_of_two())?;
        Some(Self {
            type_name: type_name.into(),
            size: size.parse().ok()?,
            align,
            fields: Vec::new(),
            rules: Vec::new(),
        })
    }

    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\t{}\t{}\t{}", self.type_name, self.size, self.align)?;
        self.fields.iter().try_for_each(|Field { path, offset, count, scalar }| {
            writeln!(f, "\tfield\t{path}\t{offset}\t{count}\t{scalar}")
        })?;
        self.rules.iter().try_for_each(|Rule { depth, path, offset, size, test }| {
            writeln!(f, "\trule\t{depth}\t{path}\t{offset}\t{size}\t{test}")
        })
    }

    /// Whether it holds a type from outside `core` and Ruddle, so that its name does not settle its fields.
    pub fn is_composite(&self) -> bool {
        let paths = self.type_name.split(|c: char| !is_in_name(c) && c != ':');
        let mut crates = paths.filter_map(|path| Some(path.split_once("::")?.0));
        crates.any(|name| !["core", "ruddle_device"].contains(&name))
    }
}

/// The path in an id, such as `demo::filters::blur`.
pub fn path_of(id: &str) -> &str {
    id.split_once(' ').map_or(id, |(path, _)| path)
}

/// The name in an id, such as `blur`.
pub fn name_of(id: &str) -> &str {
    let path = path_of(id);
    path.rsplit_once("::").map_or(path, |(_, name)| name)
}

/// A type's name without paths and lifetimes, which differ between releases of Rust.
pub fn short(type_name: &str) -> String {
    let mut text = String::new();
    let type_name = type_name.replace("'_, ", "").replace("<'_>", "");
    for piece in type_name.split_inclusive("::") {
        let kept = piece.strip_suffix("::").map(|path| path.trim_end_matches(is_in_name));
        text += kept.unwrap_or(piece);
    }
    text
}

fn is_in_name(c: char) -> bool {
    c == '_' || c.is_alphanumeric() || !c.is_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Bundles hold this text, so it must be read as long as version 1 is.
    const STORED: &str = "\
        demo__a__blur\tkernel\tdemo::a::blur 0.1.0 a.rs:3:8\tInstance\t64\t8\t8\t1\t0\t2048\n\
        \tdoc\t Blurs an image.\n\
        \tdoc\t\n\
        \tparameter\tradius\tvalue\tread\tu8\tu8\t1\t1\n\
        \tfield\t\t0\t1\tu8\n\
        \tparameter\timage\tmatrix\tread\truddle_device::View2D<'_, demo::Pixel>\tdemo::Pixel\t12\t4\n\
        \tfield\trgb[]\t0\t3\tf32\n\
        demo__ba__blur\tkernel\tdemo::ba::blur 0.1.0 ba.rs:3:8\tInstance\t1024\t0\t0\t0\t4\t0\n\
        \tparameter\ton\tvalue\tread\t[bool; 2]\t[bool; 2]\t2\t1\n\
        \tfield\t[]\t0\t2\tbool\n\
        \trule\t0\t\t0\t1\teach 2\n\
        \trule\t1\t[]\t0\t1\tis 0-1\n\
        GAIN\tglobal\tdemo::GAIN 0.1.0 lib.rs:9:12\t[f32; 2]\t8\t4\n\
        \tfield\t[]\t0\t2\tf32\n";

    #[test]
    fn version_1_is_read_whole_and_written_back() {
        assert_eq!(alloc::format!("{}", Signatures::parse(STORED).unwrap()), STORED);
        let Signatures { kernels, globals } = Signatures::parse(STORED).unwrap();
        assert_eq!(kernels[0].bounds, Bounds::exactly([8, 8, 1]).stack(2048));
        assert_eq!(kernels[1].bounds, Bounds::up_to(1024).min_waves(4));
        assert_eq!(kernels[0].doc, " Blurs an image.\n\n");
        let image = &kernels[0].parameters[1];
        assert_eq!(alloc::format!("{image}"), "image: View2D<Pixel>");
        assert_eq!((image.passing(), kernels[0].argument_bytes()), (Passing::Pointer(2), 32));
        let field = Field { path: "rgb[]".into(), offset: 0, count: 3, scalar: "f32".into() };
        assert_eq!(image.item.fields, [field]);
        assert!(image.item.is_composite() && !globals[0].item.is_composite());
        assert_eq!((name_of(&globals[0].id), globals[0].item.fields[0].count), ("GAIN", 2));
    }

    #[test]
    fn a_kernel_is_found_by_its_symbol_or_the_end_of_its_path() {
        let all = Signatures::parse(STORED).unwrap();
        let count = |name| all.kernels_named(name).len();
        let names = ["blur", "a::blur", "demo::ba::blur", "demo__a__blur", "lur", ""];
        assert_eq!(names.map(count), [2, 1, 1, 1, 0, 0]);
    }

    #[test]
    fn a_damaged_line_is_named() {
        for (good, bad, line) in [("\t64\t", "\t-1\t", 1), ("\t12\t4", "\t12\t0", 6)] {
            assert_eq!(Signatures::parse(&STORED.replace(good, bad)).unwrap_err(), Malformed(line));
        }
        assert_eq!(Signatures::parse("\tfield\t\t0\t1\tu8").unwrap_err(), Malformed(1));
    }
}
