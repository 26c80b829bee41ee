// SPDX-License-Identifier: MIT
//! The crate as its users see it. `make check-rust` runs these. Inputs come from `accel gen` in
//! `$ACCEL_BUILD`; the ignored tests also need `$ACCEL_TEST_DATA`.
#![deny(unsafe_code)]

mod agave;
mod audit;
mod context;
mod entries;
mod queue;
mod shreds;
mod signatures;
mod support;
mod transactions;
