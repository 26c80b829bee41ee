// SPDX-License-Identifier: MIT

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use libaccel::{Context, Key};

pub const REAL_SLOT: u64 = 102_815_960;

pub fn context() -> &'static Context {
    Context::global().unwrap()
}

pub fn data(name: &str) -> Vec<u8> {
    let folder = env::var_os("ACCEL_TEST_DATA").expect("ACCEL_TEST_DATA is not set");

    fs::read(PathBuf::from(folder).join(name)).unwrap()
}

pub fn real_entries() -> Vec<u8> {
    data("mainnet/slot102815960.entries.bin")
}

/// The leader's key, and the shreds.
pub fn real_shreds() -> (Key, Vec<Vec<u8>>) {
    let file = data("mainnet/slot102815960.shreds.bin");
    let (leader, shreds) = file.split_at(32);

    (
        leader.try_into().unwrap(),
        shreds.chunks(1228).map(Vec::from).collect(),
    )
}

/// The standard output and standard error of `accel gen`.
pub fn run_gen(arguments: &str) -> (Vec<u8>, String) {
    let build = env::var_os("ACCEL_BUILD").unwrap_or_else(|| "../../build".into());
    let mut tool = Command::new(PathBuf::from(build).join("bin/accel"));
    let output = tool
        .arg("gen")
        .args(arguments.split(' '))
        .output()
        .expect("run make first");
    let notes = String::from_utf8(output.stderr).unwrap();

    assert!(output.status.success(), "{notes}");
    (output.stdout, notes)
}

/// What `accel gen` writes, and the transactions that it spoiled, from 0.
pub fn generate(arguments: &str) -> (Vec<u8>, Vec<usize>) {
    let (output, notes) = run_gen(arguments);
    let numbers = notes
        .lines()
        .filter_map(|line| line.strip_prefix("accel gen: spoiled record "));

    (
        output,
        numbers.map(|n| n.parse::<usize>().unwrap() - 1).collect(),
    )
}

pub fn transactions_of(batches: &[u8]) -> Vec<&[u8]> {
    let entries = libaccel::parse_entries(batches).unwrap();

    entries
        .into_iter()
        .flat_map(|entry| entry.transactions)
        .collect()
}

pub fn hex(text: &str) -> Vec<u8> {
    let starts = (0..text.len()).step_by(2);

    starts
        .map(|i| u8::from_str_radix(&text[i..i + 2], 16).unwrap())
        .collect()
}

pub fn indexes<R>(invalid: impl Iterator<Item = (usize, R)>) -> Vec<usize> {
    invalid.map(|(index, _)| index).collect()
}
