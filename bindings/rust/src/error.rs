// SPDX-License-Identifier: MIT

use std::{fmt, io};

use crate::Fault;

/// The result of a call. `Ok` says that the work was done, not that anything is valid.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call could not do its work. An invalid signature is a verdict, not an error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A key, signature, hash or secret has the wrong length.
    Length {
        /// What it should have been, such as `"key"`.
        what: &'static str,
        /// The item that has it, from 0, if it is one of many.
        index: Option<usize>,
        /// The right number of bytes.
        expected: usize,
        /// The number that it has.
        actual: usize,
    },
    /// Bytes that should be a transaction or entry batches are not.
    Malformed {
        /// What is wrong with them.
        fault: Fault,
        /// Where the header or transaction at fault begins.
        offset: usize,
    },
    /// A message to sign names no key of the set, or has over 64 MiB.
    NotSigned {
        /// The first such message, from 0.
        index: usize,
    },
    /// The job or the audit was cancelled.
    Cancelled,
    /// The library refused or failed.
    Library {
        /// The positive `errno`.
        errno: i32,
        /// The cause in words; empty if the library gave none.
        cause: String,
    },
}

/// Linux's numbers, the same on x86-64 and arm64.
pub(crate) mod errno {
    pub(crate) const ENOENT: i32 = 2;
    pub(crate) const E2BIG: i32 = 7;
    pub(crate) const EAGAIN: i32 = 11;
    pub(crate) const EEXIST: i32 = 17;
    pub(crate) const EINVAL: i32 = 22;
    pub(crate) const EBADMSG: i32 = 74;
    pub(crate) const ECANCELED: i32 = 125;
}

impl Error {
    pub(crate) fn from_errno(errno: i32, cause: impl Into<String>) -> Self {
        match errno {
            errno::ECANCELED => Self::Cancelled,
            _ => Self::Library {
                errno,
                cause: cause.into(),
            },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length {
                what,
                index,
                expected,
                actual,
            } => {
                if let Some(index) = index {
                    write!(f, "item {index}: ")?;
                }
                write!(f, "the {what} has {actual} bytes, not {expected}")
            }
            Self::Malformed { fault, offset } => write!(f, "malformed at byte {offset}: {fault}"),
            Self::NotSigned { index } => {
                write!(f, "item {index}: no such key, or the message is too long")
            }
            Self::Cancelled => f.write_str("cancelled"),
            Self::Library { errno, cause } if cause.is_empty() => {
                io::Error::from_raw_os_error(*errno).fmt(f)
            }
            Self::Library { cause, .. } => f.write_str(cause),
        }
    }
}

impl std::error::Error for Error {}
