// SPDX-License-Identifier: MIT

use std::ptr;

use crate::error::errno;
use crate::ffi::{exactly, slice_of};
use crate::log::checked;
use crate::{sys, Context, Error, Fault, Hash, Reason, Result, Signature, Verdicts};

/// An entry of the ledger, as [`parse_entries`] finds it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// The hashes since the entry before.
    pub num_hashes: u64,
    /// The hash that it states.
    pub hash: Hash,
    /// All signatures of its transactions, in order. A tick has none.
    pub signatures: Vec<Signature>,
    /// Its wire transactions. Only where each ends has been checked.
    pub transactions: Vec<&'a [u8]>,
}

struct Parser(*mut sys::accel_entry_parser);

impl Drop for Parser {
    fn drop(&mut self) {
        // SAFETY: it is null, or a parser that only we hold.
        unsafe { sys::accel_entry_parser_destroy(self.0) }
    }
}

/// Parses whole bincode `Vec<Entry>` batches that lie back to back, or fails with
/// [`Error::Malformed`]. Alpenglow's markers are passed over; the [auditor](crate::audit) applies
/// them.
pub fn parse_entries(bytes: &[u8]) -> Result<Vec<Entry<'_>>> {
    let mut parser = Parser(ptr::null_mut());
    let (mut entries, mut transactions) = (Vec::new(), Vec::new());
    let (mut offset, mut batch_done) = (0, true);

    // SAFETY: it only writes the handle.
    checked(|| unsafe { sys::accel_entry_parser_create(&mut parser.0) })?;
    while offset < bytes.len() || !batch_done {
        let rest = &bytes[offset..];
        let mut step = sys::accel_entry_step::default();
        // SAFETY: the parser is alive, and the pointer and length are a slice's.
        let result = unsafe {
            sys::accel_entry_parse(parser.0, rest.as_ptr().cast(), rest.len(), &mut step)
        };
        let malformed = |fault| Error::Malformed { fault, offset };
        let taken = usize::try_from(result).map_err(|_| match -result {
            errno::EAGAIN => malformed(Fault::CUT_OFF),
            errno::EBADMSG => malformed(Fault(step.fault as u8)),
            other => Error::from_errno(other, ""),
        })?;

        if !step.tx.is_null() {
            transactions.push(&rest[..taken]);
        }
        // SAFETY: the step's pointers hold until the parser's next call.
        if let Some(entry) = unsafe { step.entry.as_ref() } {
            entries.push(Entry {
                num_hashes: entry.num_hashes,
                hash: entry.hash,
                // SAFETY: as above.
                signatures: unsafe { slice_of(entry.signatures.cast(), entry.signature_count) }
                    .to_vec(),
                transactions: std::mem::take(&mut transactions),
            });
        }
        offset += taken;
        batch_done = step.batch_done;
    }
    Ok(entries)
}

/// The entries of a [queued job](crate::Queue::submit_entries). It copies what it is given, since
/// the library wants an entry's signatures back to back.
pub struct Entries {
    /// On the heap, like the rest, so that it stays in place when `Entries` moves.
    start: Vec<u8>,
    items: Vec<sys::accel_entry>,
    signatures: Vec<Signature>,
    /// Where the signatures of each item begin.
    firsts: Vec<usize>,
}

impl Entries {
    pub(crate) fn new(start: &[u8]) -> Result<Self> {
        let start: &Hash = exactly(start, "start hash", None)?;

        Ok(Self {
            start: start.to_vec(),
            items: Vec::new(),
            signatures: Vec::new(),
            firsts: Vec::new(),
        })
    }

    /// Adds an entry, with all signatures of its transactions in order. Fails, and adds nothing,
    /// if the hash has not 32 bytes or a signature not 64.
    pub fn push(
        &mut self,
        num_hashes: u64,
        hash: impl AsRef<[u8]>,
        signatures: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<()> {
        let index = self.items.len();
        let hash = *exactly(hash.as_ref(), "hash", index)?;
        let first = self.signatures.len();

        for signature in signatures {
            self.signatures
                .push(*exactly(signature.as_ref(), "signature", index)?);
        }
        self.items.push(sys::accel_entry {
            num_hashes,
            hash,
            signatures: ptr::null(),
            signature_count: self.signatures.len() - first,
        });
        self.firsts.push(first);
        Ok(())
    }

    /// The job, and the memory that it writes to.
    pub(crate) fn job(&mut self) -> (sys::accel_entries_job, Vec<Reason>) {
        let mut reasons = vec![Reason::UNCHECKED; self.items.len()];

        for (item, &first) in self.items.iter_mut().zip(&self.firsts) {
            item.signatures = self.signatures[first..].as_ptr().cast();
        }
        let job = sized!(accel_entries_job {
            count: self.items.len(),
            start: self.start.as_ptr(),
            entries: self.items.as_ptr(),
            reasons: reasons.as_mut_ptr().cast(),
        });
        (job, reasons)
    }
}

opaque_debug!(Entries);

impl Context {
    /// Checks proof of history: that the hash of each `(num_hashes, hash, signatures)` follows from
    /// the hash that the entry before it states, or from `start` for the first.
    ///
    /// The signatures are hashed, not verified, so a slot needs
    /// [`verify_transactions`](Self::verify_transactions) too. And anyone can make a chain or cut
    /// one short, so compare its end with a blockhash that you trust:
    ///
    /// ```
    /// use libaccel::{Hash, Result};
    ///
    /// fn leads_to(blockhash: &Hash, parent_hash: &Hash, batches: &[u8]) -> Result<bool> {
    ///     let entries = libaccel::parse_entries(batches)?;
    ///     let links = entries.iter().map(|e| (e.num_hashes, &e.hash, &e.signatures));
    ///     let transactions = entries.iter().flat_map(|e| &e.transactions);
    ///
    ///     Ok(entries.last().map(|e| &e.hash) == Some(blockhash)
    ///         && libaccel::verify_entries(parent_hash, links)?.all_valid()
    ///         && libaccel::verify_transactions(transactions)?.all_valid())
    /// }
    /// # let end = libaccel::Context::global()?.hash_chains([([0; 32], 1)])?[0];
    /// # let tick = [&1u64.to_le_bytes()[..], &1u64.to_le_bytes(), &end, &[0; 8]].concat();
    /// # assert!(leads_to(&end, &[0; 32], &tick)?);
    /// # assert!(!leads_to(&[1; 32], &[0; 32], &tick)? && !leads_to(&end, &[0; 32], &[])?);
    /// # Ok::<(), libaccel::Error>(())
    /// ```
    pub fn verify_entries(
        &self,
        start: impl AsRef<[u8]>,
        entries: impl IntoIterator<
            Item = (
                u64,
                impl AsRef<[u8]>,
                impl IntoIterator<Item = impl AsRef<[u8]>>,
            ),
        >,
    ) -> Result<Verdicts> {
        let mut list = Entries::new(start.as_ref())?;

        for (num_hashes, hash, signatures) in entries {
            list.push(num_hashes, hash, signatures)?;
        }
        let (job, reasons) = list.job();
        // SAFETY: the job points into `list` and `reasons`.
        let invalid = checked(|| unsafe { sys::accel_poh_entries(self.raw(), &job) });
        Verdicts::new(reasons, invalid)
    }

    /// For each `(hash, length)`, the result of applying SHA-256 `length` times. Fails if a length
    /// is over 2^28.
    pub fn hash_chains(
        &self,
        chains: impl IntoIterator<Item = (impl AsRef<[u8]>, u64)>,
    ) -> Result<Vec<Hash>> {
        let (mut hashes, mut lengths) = (Vec::<Hash>::new(), Vec::new());

        for (hash, length) in chains {
            hashes.push(*exactly(hash.as_ref(), "hash", lengths.len())?);
            lengths.push(length);
        }
        let job = sized!(accel_chains_job {
            count: hashes.len(),
            hashes: hashes.as_mut_ptr().cast(),
            lengths: lengths.as_ptr(),
        });
        // SAFETY: the job points to two arrays of its count.
        checked(|| unsafe { sys::accel_poh_chains(self.raw(), &job) })?;
        Ok(hashes)
    }
}
