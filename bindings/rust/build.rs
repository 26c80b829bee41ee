// SPDX-License-Identifier: MIT
//! Builds the C library with its own makefiles, which `native/` holds.

use std::error::Error;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Reads a variable, and has Cargo build again when it changes.
fn setting(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok()
}

/// Reads a variable under the names that the `cc` crate has made customary.
fn target_setting(name: &str, target: &str) -> Option<String> {
    setting(&format!("{name}_{target}"))
        .or_else(|| setting(&format!("{name}_{}", target.replace('-', "_"))))
        .or_else(|| setting(&format!("TARGET_{name}")))
        .or_else(|| setting(name))
}

fn compiler(target: &str) -> Result<String> {
    match target_setting("CC", target) {
        Some(compiler) => Ok(compiler),
        None if target == env::var("HOST")? => Ok("cc".into()),
        None => env::var("RUSTC_LINKER")
            .map_err(|_| format!("set TARGET_CC to a C compiler for {target}").into()),
    }
}

/// Links the sources into an empty folder. Make then sees only relative paths, so the real ones
/// may hold spaces.
fn prepare(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder)?;
    for source in fs::read_dir(env::current_dir()?.join("native"))? {
        let source = source?;
        symlink(source.path(), folder.join(source.file_name()))?;
    }
    println!("cargo:rerun-if-changed=native");
    Ok(())
}

fn make(folder: &Path) -> Result<PathBuf> {
    let target = env::var("TARGET")?;
    let flags = target_setting("CFLAGS", &target).unwrap_or_default();
    let mut make = Command::new("make");

    prepare(folder)?;
    make.current_dir(folder)
        .args(["embed", "BUILD=build", "SANITIZE="])
        .arg(format!("CC={}", compiler(&target)?))
        // Optimised in every profile: otherwise it is too slow even to test with.
        .arg(format!("CFLAGS=-O2 {flags} -fno-lto"))
        .env("MAKEFLAGS", env::var("CARGO_MAKEFLAGS").unwrap_or_default());
    if env::var_os("CARGO_FEATURE_CUDA").is_none() {
        make.arg("NVCC=");
    } else {
        for name in ["NVCC", "CUDA_ARCHS"] {
            make.args(setting(name).map(|value| format!("{name}={value}")));
        }
    }
    match make.status() {
        Ok(status) if status.success() => Ok(folder.join("build/lib/libaccel-embed.a")),
        Ok(_) => Err(
            "the C library did not build. It needs gcc or clang, and binutils. \
                      If it was nvcc that failed, turn off the feature \"cuda\""
                .into(),
        ),
        Err(error) => Err(format!("cannot run GNU make: {error}").into()),
    }
}

fn run() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);

    if env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Err("only Linux is supported".into());
    }
    let library = match setting("ACCEL_EMBED_LIBRARY") {
        Some(built) => {
            println!("cargo:rerun-if-changed={built}");
            built.into()
        }
        None => make(&out.join("native"))?,
    };
    fs::copy(&library, out.join("libaccel-embed.a"))
        .map_err(|error| format!("{}: {error}", library.display()))?;
    println!("cargo:rustc-link-search=native={}", out.display());
    println!("cargo:rustc-link-lib=static=accel-embed");
    Ok(())
}

fn main() {
    if let Err(error) = run() {
        eprintln!("libaccel: {error}");
        process::exit(1);
    }
}
