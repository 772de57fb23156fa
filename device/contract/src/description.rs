//! A kernel or a global, as one side's compiler sees it.
//!
//! Each has an *id*, such as `demo::filters::blur 0.1.0 filters.rs:12:8`: its path, its package's version,
//! and where its name is written. So a definition that only the host compiles has no counterpart in the
//! bundle, whatever else there has its name.

use crate::processor::{Processor, Ptx};

/// Starts the symbol of the function that holds a kernel's body. The id follows.
pub const ENTRY: &str = "__ruddle_kernel.";
/// Starts the symbol of a variable that points to such a function, for an instance of another crate's kernel.
pub const INSTANCE: &str = "__ruddle_instance.";
/// Starts the symbol of a global.
pub const GLOBAL: &str = "__ruddle_global.";
/// Starts the symbol of a kernel's or a global's [signature](crate::signature), in what rustc emits.
pub const SIGNATURE: &str = "__ruddle_signature.";
/// Starts the symbol of a function that returns a pointer to each item of a kernel or a global. Rust has no
/// other way to show their fields than the debug information of such a function.
pub const PROBE: &str = "__ruddle_probe.";
/// Set when the host's compiler is run to make those functions. The GPU's always makes them.
pub const PROBE_VARIABLE: &str = "RUDDLE_LAYOUT_PROBE";

/// The most bytes of arguments that CUDA allows on every device.
pub const MAX_ARGUMENT_BYTES: u64 = 4096;

/// A signature has only this much of a kernel's doc comments, because rustc copies them byte by byte.
pub const MAX_DOC_BYTES: usize = 4096;

/// The length of [`Kernel::blocks`], unless that is empty.
pub const TARGETS: usize = Processor::ALL.len() + Ptx::ALL.len();

/// One compiled form of a kernel.
#[derive(Clone, Copy)]
pub struct Kernel {
    /// Its id.
    pub id: &'static str,
    /// A type that has its generic arguments.
    pub instance: TypeName,
    /// Its doc comments, one for each attribute.
    pub docs: &'static [&'static str],
    /// Its launch bounds.
    pub bounds: Bounds,
    /// Its parameters, in order.
    pub parameters: &'static [Parameter],
    /// If its block follows the target, the threads in it: for each [`Processor`], and then for each [`Ptx`].
    /// Where that is zero, the kernel is left out.
    pub blocks: &'static [u32],
    /// Whether the build must fail if it has scratch memory.
    pub no_scratch: bool,
}

impl Kernel {
    /// Whether its first parameter is a `Grid`.
    pub const fn is_cooperative(&self) -> bool {
        matches!(self.parameters.first(), Some(Parameter { kind: Kind::Grid, .. }))
    }

    /// The macro sees only the names of types, and a user's own may be called `Grid`.
    #[track_caller]
    pub const fn checked(self, cooperative: bool) -> Self {
        assert!(
            self.is_cooperative() == cooperative,
            "`#[kernel(cooperative)]` and a first parameter of type `Grid` go together"
        );
        let mut later = 1;
        while later < self.parameters.len() {
            let is_tickets = matches!(self.parameters[later].kind, Kind::Tickets);
            assert!(!is_tickets, "`Tickets` must be a kernel's first parameter");
            later += 1;
        }
        self
    }
}

/// A `#[global]`.
#[derive(Clone, Copy)]
pub struct Global {
    /// Its id.
    pub id: &'static str,
    /// Its type.
    pub item: Item,
}

/// One of a kernel's parameters.
#[derive(Clone, Copy)]
pub struct Parameter {
    /// Its name.
    pub name: &'static str,
    /// How it is passed.
    pub kind: Kind,
    /// What the kernel may do with its items.
    pub access: Access,
    /// Its whole type.
    pub type_name: TypeName,
    /// The value, or what it points to.
    pub item: Item,
}

/// A type whose bytes both sides use.
#[derive(Clone, Copy)]
pub struct Item {
    /// Its name.
    pub type_name: TypeName,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
}

impl Item {
    /// That of `T`.
    pub const fn of<T>() -> Self {
        Self {
            type_name: TypeName::of::<T>(),
            size: size_of::<T>() as u64,
            align: align_of::<T>() as u64,
        }
    }
}

/// What `core::any::type_name` gives.
#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
#[derive(Clone, Copy)]
pub struct TypeName(pub(crate) &'static str);

/// What `core::any::type_name` gives, which in stable Rust is no constant.
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
#[derive(Clone, Copy)]
pub struct TypeName(pub(crate) fn() -> &'static str);

impl TypeName {
    /// That of `T`.
    pub const fn of<T>() -> Self {
        #[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
        return Self(core::any::type_name::<T>());
        #[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
        Self(core::any::type_name::<T>)
    }
}

/// Defines an enum whose variants a signature has as words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$each])* $variant,)*
        }

        impl $name {
            /// Its word in a signature.
            pub const fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            /// The one that has this word.
            pub fn from_word(word: &str) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|it| it.word() == word)
            }
        }
    };
}

words! {
    /// What a parameter is.
    Kind {
        /// A value.
        Value = "value",
        /// A value that the kernel reads where it lies among the arguments.
        Reference = "reference",
        /// A raw pointer.
        Pointer = "pointer",
        /// A pointer and a length.
        Slice = "slice",
        /// A pointer, rows and columns.
        Matrix = "matrix",
        /// The pointer of a `Grid`.
        Grid = "grid",
        /// The pointer of a `Tickets`.
        Tickets = "tickets",
    }
}

words! {
    /// What a kernel may do with a parameter's items.
    Access {
        /// Read them. If they are a slice or a matrix, nothing writes them during the launch.
        Read = "read",
        /// Read and write them.
        Write = "write",
        /// Use them as atomics.
        Atomic = "atomic",
        /// Use them as atomics, in a way that is right only in the device's own memory. The link step finds this.
        Coarse = "coarse",
    }
}

/// The machine-level arguments of one parameter, which are those that a C compiler would make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// None, for a value of no size.
    Nothing,
    /// An integer of the item's size.
    Integer,
    /// The item's bytes.
    Bytes,
    /// A pointer and this many 64-bit lengths. One with lengths is never null.
    Pointer(u64),
}

impl Kind {
    /// Whether it points to the eight bytes through which a launch's blocks meet, and hear of a panic.
    pub const fn is_rendezvous(self) -> bool {
        matches!(self, Self::Grid | Self::Tickets)
    }

    /// How a parameter of this kind is passed, if its item has this size and alignment.
    pub const fn passing(self, size: u64, align: u64) -> Passing {
        match (self, size) {
            (Self::Value, 0) => Passing::Nothing,
            (Self::Value, 1..=8) if size == align => Passing::Integer,
            (Self::Value | Self::Reference, _) => Passing::Bytes,
            (Self::Pointer | Self::Grid | Self::Tickets, _) => Passing::Pointer(0),
            (Self::Slice, _) => Passing::Pointer(1),
            (Self::Matrix, _) => Passing::Pointer(2),
        }
    }
}

/// The most threads in a block, on every processor.
pub const MAX_BLOCK: u32 = 1024;

/// What a kernel's launches must keep to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The most threads in a block.
    pub max_block: u32,
    /// The one block that it runs in, if it has one.
    pub block: Option<[u32; 3]>,
    /// Waves that must fit on each SIMD.
    pub min_waves: Option<u32>,
    /// Bytes of stack that it asks for.
    pub stack: Option<u32>,
}

impl Bounds {
    /// Blocks of up to `max_block` threads.
    #[track_caller]
    pub const fn up_to(max_block: u64) -> Self {
        assert!(
            max_block >= 1 && max_block <= MAX_BLOCK as u64,
            "a block has from 1 to 1024 threads"
        );
        Self { max_block: max_block as u32, block: None, min_waves: None, stack: None }
    }

    /// Blocks of one shape.
    #[track_caller]
    pub const fn exactly([x, y, z]: [u64; 3]) -> Self {
        let threads = x.saturating_mul(y).saturating_mul(z);
        Self { block: Some([x as u32, y as u32, z as u32]), ..Self::up_to(threads) }
    }

    /// Limits the kernel's registers.
    #[track_caller]
    pub const fn min_waves(self, waves: u64) -> Self {
        assert!(waves >= 1 && waves <= 16, "`min_waves` must be from 1 to 16");
        Self { min_waves: Some(waves as u32), ..self }
    }

    /// Asks for a stack.
    #[track_caller]
    pub const fn stack(self, bytes: u64) -> Self {
        assert!(bytes >= 1 && bytes <= u32::MAX as u64, "`stack` must be from 1 byte to 4 GiB");
        Self { stack: Some(bytes as u32), ..self }
    }
}
