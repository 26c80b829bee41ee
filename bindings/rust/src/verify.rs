// SPDX-License-Identifier: MIT

use std::marker::PhantomData;
use std::ptr;

use crate::ffi::exactly;
use crate::log::checked;
use crate::{sys, Context, Key, Reason, Result, Signature, Verdicts};

/// Which signatures are valid. See [`Context::with_policy`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum Policy {
    /// Solana's rule: ed25519-dalek's `verify_strict`.
    #[default]
    Strict = sys::ACCEL_STRICT,
    /// Zcash's ZIP-215. Not for Solana: it lets anyone sign for the all-zero key.
    Zip215 = sys::ACCEL_ZIP215,
    /// Solana's proposed next rule.
    Simd0376 = sys::ACCEL_SIMD0376,
}

/// The signatures of a [queued job](crate::Queue::submit_verify). It borrows their bytes.
pub struct Signatures<'a> {
    pub(crate) items: Vec<sys::accel_sig>,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Signatures<'a> {
    pub(crate) fn with_capacity(count: usize) -> Self {
        Self {
            items: Vec::with_capacity(count),
            bytes: PhantomData,
        }
    }

    /// Adds one. Fails if the key has not 32 bytes, or the signature not 64.
    #[inline]
    pub fn push(
        &mut self,
        key: &'a (impl AsRef<[u8]> + ?Sized),
        signature: &'a (impl AsRef<[u8]> + ?Sized),
        message: &'a (impl AsRef<[u8]> + ?Sized),
    ) -> Result<()> {
        let key: &Key = exactly(key.as_ref(), "key", self.items.len())?;
        let signature: &Signature = exactly(signature.as_ref(), "signature", self.items.len())?;
        let message = message.as_ref();

        self.items.push(sys::accel_sig {
            key: key.as_ptr(),
            signature: signature.as_ptr(),
            message: message.as_ptr(),
            message_length: message.len(),
        });
        Ok(())
    }

    /// The job, and the memory that it writes to.
    #[inline]
    pub(crate) fn job(&self, policy: Policy) -> (sys::accel_verify_job, Vec<Reason>) {
        let mut reasons = vec![Reason::UNCHECKED; self.items.len()];
        let job = sized!(accel_verify_job {
            count: self.items.len(),
            sigs: self.items.as_ptr(),
            reasons: reasons.as_mut_ptr().cast(),
            policy: policy as u32,
        });

        (job, reasons)
    }
}

opaque_debug!(Signatures<'a>);

impl Context {
    /// Verifies each `(key, signature, message)`, and copies none of them.
    ///
    /// Give it all that you have at once: large batches cost much less for each signature.
    /// It fails if a key has not 32 bytes, or a signature not 64.
    ///
    /// ```
    /// # let context = libaccel::Context::global()?;
    /// # let keys = libaccel::Keys::from_seeds(context, [&[7; 32]])?;
    /// # let (key, signature) = (keys.public(0).unwrap(), context.sign(&keys, [(0, "pay")])?[0]);
    /// let verdicts = context.verify([(key, &signature, "pay"), (key, &signature, "pay more")])?;
    /// assert_eq!(verdicts.iter().collect::<Vec<_>>(), [true, false]);
    /// # Ok::<(), libaccel::Error>(())
    /// ```
    pub fn verify<'a, K, S, M>(
        &self,
        items: impl IntoIterator<Item = (&'a K, &'a S, &'a M)>,
    ) -> Result<Verdicts>
    where
        K: AsRef<[u8]> + ?Sized + 'a,
        S: AsRef<[u8]> + ?Sized + 'a,
        M: AsRef<[u8]> + ?Sized + 'a,
    {
        let mut items = items.into_iter();
        let mut signatures = Signatures::with_capacity(items.size_hint().0);

        items.try_for_each(|(key, signature, message)| signatures.push(key, signature, message))?;
        let (job, reasons) = signatures.job(self.policy());
        // SAFETY: the job points to `signatures`, the bytes that it borrows, and `reasons`.
        let invalid = checked(|| unsafe { sys::accel_verify(self.raw(), &job) });
        Verdicts::new(reasons, invalid)
    }
}

/// Whether [`Policy::Strict`] allows a key: it has 32 bytes, is on the curve, and has no small order.
#[must_use]
pub fn key_is_valid(key: impl AsRef<[u8]>) -> bool {
    match <&Key>::try_from(key.as_ref()) {
        // SAFETY: the key has its full length, and the reason is optional.
        Ok(key) => unsafe { sys::accel_key_is_valid(key.as_ptr(), ptr::null_mut()) },
        Err(_) => false,
    }
}
