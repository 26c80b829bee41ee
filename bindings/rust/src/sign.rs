// SPDX-License-Identifier: MIT

use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use crate::ffi::exactly;
use crate::log::checked;
use crate::{sys, Context, Error, Key, Result, Signature};

/// A numbered set of secret keys.
///
/// The library holds the only copy that this crate makes, in memory that is kept out of core dumps
/// and, as far as `RLIMIT_MEMLOCK` allows, out of swap. It is wiped when the last clone is dropped.
/// Wiping the bytes that you passed in is up to you.
///
/// Public keys are always derived from the secrets: signing one message under two different public
/// keys would give the secret away.
#[derive(Clone)]
pub struct Keys(Arc<Set>);

struct Set {
    raw: *mut sys::accel_keys,
    count: usize,
}

// SAFETY: a set never changes, and belongs to no thread or context.
unsafe impl Send for Set {}
// SAFETY: as above.
unsafe impl Sync for Set {}

impl Drop for Set {
    fn drop(&mut self) {
        // SAFETY: every job borrows or holds a `Keys`, so none is running.
        unsafe { sys::accel_keys_destroy(self.raw) }
    }
}

impl Keys {
    /// From seeds of 32 bytes: the first half of a Solana keypair.
    pub fn from_seeds<'a, T: AsRef<[u8]> + ?Sized + 'a>(
        context: &Context,
        seeds: impl IntoIterator<Item = &'a T>,
    ) -> Result<Self> {
        Self::new::<32>(
            context,
            sys::ACCEL_SECRET_SEED,
            seeds.into_iter().map(T::as_ref),
        )
    }

    /// From expanded secrets of 64 bytes: the scalar, taken as it is, and the nonce prefix.
    /// A Solana keypair has the same length, but is not one.
    pub fn from_expanded<'a, T: AsRef<[u8]> + ?Sized + 'a>(
        context: &Context,
        secrets: impl IntoIterator<Item = &'a T>,
    ) -> Result<Self> {
        Self::new::<64>(
            context,
            sys::ACCEL_SECRET_EXPANDED,
            secrets.into_iter().map(T::as_ref),
        )
    }

    fn new<'a, const SIZE: usize>(
        context: &Context,
        format: sys::accel_secret_format,
        secrets: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Self> {
        let pointers = secrets
            .enumerate()
            .map(|(index, secret)| Ok(exactly::<SIZE>(secret, "secret", index)?.as_ptr()))
            .collect::<Result<Vec<_>>>()?;
        let (mut raw, count) = (ptr::null_mut(), pointers.len());

        // SAFETY: each secret is borrowed, and has the size of the format.
        checked(|| unsafe {
            sys::accel_keys_create(context.raw(), format, pointers.as_ptr(), count, &mut raw)
        })?;
        Ok(Self(Arc::new(Set { raw, count })))
    }

    /// The public half of key `index`, if there is one.
    pub fn public(&self, index: usize) -> Option<&Key> {
        // SAFETY: it returns null, or a key that lasts as long as the set.
        unsafe {
            sys::accel_keys_public(self.0.raw, index)
                .cast::<Key>()
                .as_ref()
        }
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.0.count
    }

    /// Whether the set has no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

opaque_debug!(Keys);

/// The messages of a [queued job](crate::Queue::submit_sign). It borrows their bytes.
pub struct Messages<'a> {
    pub(crate) items: Vec<sys::accel_sign_item>,
    bytes: PhantomData<&'a [u8]>,
}

/// What the library leaves for a message that it could not sign.
const UNSIGNED: Signature = [0; 64];

impl<'a> Messages<'a> {
    pub(crate) fn with_capacity(count: usize) -> Self {
        Self {
            items: Vec::with_capacity(count),
            bytes: PhantomData,
        }
    }

    /// Adds a message, to be signed by key number `key`.
    #[inline]
    pub fn push(&mut self, key: usize, message: &'a (impl AsRef<[u8]> + ?Sized)) {
        let message = message.as_ref();

        self.items.push(sys::accel_sign_item {
            message: message.as_ptr(),
            message_length: message.len(),
            key,
        });
    }

    /// The job, and the memory that it writes to.
    pub(crate) fn job(&self, keys: &Keys) -> (sys::accel_sign_job, Vec<Signature>) {
        let mut signatures = vec![UNSIGNED; self.items.len()];
        let job = sized!(accel_sign_job {
            count: self.items.len(),
            keys: keys.0.raw,
            items: self.items.as_ptr(),
            signatures: signatures.as_mut_ptr().cast(),
        });

        (job, signatures)
    }
}

opaque_debug!(Messages<'a>);

/// `unsigned` is what the job that filled in `signatures` returned.
pub(crate) fn all_signed(
    signatures: Vec<Signature>,
    unsigned: Result<usize>,
) -> Result<Vec<Signature>> {
    match unsigned? {
        0 => Ok(signatures),
        _ => Err(Error::NotSigned {
            index: signatures.iter().take_while(|&&s| s != UNSIGNED).count(),
        }),
    }
}

impl Context {
    /// Signs each `(key number, message)` as RFC 8032 says, in constant time.
    ///
    /// A message is read twice, and a change between the two would give the key away. So it must
    /// not lie in a mapping that another process can write.
    ///
    /// ```
    /// # let seed = [7; 32];
    /// let context = libaccel::Context::global()?;
    /// let keys = libaccel::Keys::from_seeds(context, [&seed])?;
    /// let signatures = context.sign(&keys, [(0, "one"), (0, "two")])?;
    ///
    /// assert!(context.verify([(keys.public(0).unwrap(), &signatures[1], "two")])?.all_valid());
    /// # Ok::<(), libaccel::Error>(())
    /// ```
    pub fn sign<'a, M: AsRef<[u8]> + ?Sized + 'a>(
        &self,
        keys: &Keys,
        items: impl IntoIterator<Item = (usize, &'a M)>,
    ) -> Result<Vec<Signature>> {
        let items = items.into_iter();
        let mut messages = Messages::with_capacity(items.size_hint().0);

        items.for_each(|(key, message)| messages.push(key, message));
        let (job, signatures) = messages.job(keys);
        // SAFETY: the job points to `keys`, `messages`, the bytes it borrows, and `signatures`.
        let unsigned = checked(|| unsafe { sys::accel_sign(self.raw(), &job) });
        all_signed(signatures, unsigned)
    }
}
