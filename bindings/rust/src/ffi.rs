// SPDX-License-Identifier: MIT
//! Conversions that every module needs at the boundary with C.

use std::any::Any;
use std::ffi::CStr;
use std::os::raw::c_char;
use std::panic::{self, AssertUnwindSafe};
use std::slice;

use crate::{Error, Result};

/// A C struct with its size tag set, the given members, and zeros elsewhere.
macro_rules! sized {
    ($name:ident { $($member:ident $(: $value:expr)?),* $(,)? }) => {{
        #[allow(clippy::needless_update)]
        let sized = crate::sys::$name {
            size: std::mem::size_of::<crate::sys::$name>(),
            $($member $(: $value)?,)*
            ..Default::default()
        };
        sized
    }};
}

/// A C enum that grows between releases, as a type with a constant for each value. C may write
/// any byte into it. `$text` is the library's function that names a value.
macro_rules! open_enum {
    ($(#[$doc:meta])* $name:ident, $text:ident {
        $($(#[$value_doc:meta])* $value:ident = $raw:ident,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub(crate) u8);

        impl $name {
            $($(#[$value_doc])* pub const $value: Self = Self(crate::sys::$raw as u8);)*

            /// The library's own words for it, in lower case.
            pub fn text(self) -> &'static str {
                // SAFETY: it takes any value, and returns a string literal.
                unsafe { crate::ffi::static_text(crate::sys::$text(self.0.into())) }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.text())
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match *self {
                    $(Self::$value => f.write_str(stringify!($value)),)*
                    Self(other) => write!(f, "{}({other})", stringify!($name)),
                }
            }
        }

        #[cfg(test)]
        #[test]
        fn $text() {
            let named = [$($name::$value),*];

            for value in (1..u8::MAX).map($name) {
                let known_to_c = value.text() != $name(u8::MAX).text();
                assert_eq!(named.contains(&value), known_to_c, "{value:?}: {value}");
            }
        }
    };
}

/// A `Debug` that shows only the type's name.
macro_rules! opaque_debug {
    ($name:ident $(<$($parameter:tt),*>)?) => {
        impl $(<$($parameter),*>)? std::fmt::Debug for $name $(<$($parameter),*>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

/// Checks the length of bytes that C reads without being told their length.
#[inline]
pub(crate) fn exactly<'a, const N: usize>(
    bytes: &'a [u8],
    what: &'static str,
    index: impl Into<Option<usize>>,
) -> Result<&'a [u8; N]> {
    bytes.try_into().map_err(|_| Error::Length {
        what,
        index: index.into(),
        expected: N,
        actual: bytes.len(),
    })
}

/// # Safety
/// `text` must be a C string that is never freed.
pub(crate) unsafe fn static_text(text: *const c_char) -> &'static str {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_str().unwrap_or_default()
}

/// The string in a `char` array.
pub(crate) fn array_text(array: &[c_char]) -> String {
    let bytes = array.iter().map(|c| c.to_ne_bytes()[0]);

    String::from_utf8_lossy(&bytes.take_while(|&c| c != 0).collect::<Vec<_>>()).into_owned()
}

/// # Safety
/// As `slice::from_raw_parts`, but `data` may be null if `length` is 0.
pub(crate) unsafe fn slice_of<'a, T>(data: *const T, length: usize) -> &'a [T] {
    match length {
        0 => &[],
        // SAFETY: the caller's promise.
        _ => unsafe { slice::from_raw_parts(data, length) },
    }
}

/// Holds the panic of a callback until C has returned.
#[derive(Default)]
pub(crate) struct HeldPanic(Option<Box<dyn Any + Send>>);

impl HeldPanic {
    /// Runs `callback`, unless an earlier one has panicked.
    pub(crate) fn catch<T>(&mut self, callback: impl FnOnce() -> T) -> Option<T> {
        if self.0.is_some() {
            return None;
        }
        panic::catch_unwind(AssertUnwindSafe(callback))
            .map_err(|payload| self.0 = Some(payload))
            .ok()
    }

    pub(crate) fn resume(self) {
        if let Some(payload) = self.0 {
            panic::resume_unwind(payload);
        }
    }
}
