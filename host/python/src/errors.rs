//! Errors as Python's exceptions.

use std::fmt::Display;

use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::{PyErr, import_exception};
use ruddle::{Code, Detail};

import_exception!(ruddle._errors, Error);
import_exception!(ruddle._errors, BuildError);
import_exception!(ruddle._errors, KernelFault);
import_exception!(ruddle._errors, KernelPanic);

pub fn raise(error: ruddle::Error) -> PyErr {
    let text = error.to_string();
    match (error.detail(), error.code()) {
        (Some(Detail::Panic { thread, file, line, .. }), _) => {
            KernelPanic::new_err((text, thread.kernel.clone(), file.clone(), *line))
        }
        (Some(Detail::Fault { .. }), _) => KernelFault::new_err(text),
        (_, Code::OutOfMemory) => PyMemoryError::new_err(text),
        (Some(Detail::Limit { .. }), _) | (_, Code::InvalidValue | Code::InvalidConfiguration) => {
            PyValueError::new_err(text)
        }
        _ => Error::new_err(text),
    }
}

/// Why an argument is refused. It becomes an exception once its parameter is named.
pub enum Refusal {
    Type(String),
    Value(String),
}

impl Refusal {
    /// The same of a field of the parameter, if that has a `path`.
    pub fn within(mut self, path: &str) -> Self {
        let (Self::Type(why) | Self::Value(why)) = &mut self;
        if !path.trim_matches(['[', ']']).is_empty() {
            why.insert_str(0, &format!("has a field `{path}` that "));
        }
        self
    }

    pub fn of(self, parameter: impl Display) -> PyErr {
        match self {
            Self::Type(why) => PyTypeError::new_err(format!("{parameter} {why}")),
            Self::Value(why) => PyValueError::new_err(format!("{parameter} {why}")),
        }
    }
}

/// Returns a [`Refusal`] of a kind, with a text that goes on from the parameter's name.
macro_rules! refuse {
    ($kind:ident, $($why:tt)*) => {
        return Err($crate::errors::Refusal::$kind(format!($($why)*)))
    };
}
pub(crate) use refuse;
