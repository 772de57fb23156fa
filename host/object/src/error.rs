//! Why a file could not be read.

/// Why a code object or bundle could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is of another kind.
    #[error("not {expected}: {found}")]
    Foreign {
        /// What the file should have been.
        expected: &'static str,
        /// What gave it away.
        found: String,
    },
    /// The file is of the right kind, but truncated or corrupt.
    #[error("damaged {kind}: {cause}")]
    Damaged {
        /// "code object" or "bundle".
        kind: &'static str,
        /// What is wrong with it.
        cause: String,
    },
    /// The file is well formed, but uses something that this crate does not read.
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// The file is past a limit.
    #[error("{what} of {count} {unit} exceeds the limit of {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// What is too large, such as "a bundle".
        what: &'static str,
        /// How much it has, or at least has.
        count: u64,
        /// What that counts.
        unit: &'static str,
        /// The most that it may have.
        limit: u64,
    },
    /// The system could not read the file.
    #[error(transparent)]
    File(#[from] std::io::Error),
}

impl Error {
    pub(crate) fn damaged_object(cause: impl ToString) -> Self {
        Self::Damaged { kind: "code object", cause: cause.to_string() }
    }

    pub(crate) fn damaged_bundle(cause: impl ToString) -> Self {
        Self::Damaged { kind: "bundle", cause: cause.to_string() }
    }
}
