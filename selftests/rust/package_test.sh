#!/bin/bash
# SPDX-License-Identifier: MIT
# The crate as users get it: packaged, or by git. Each builds the library itself, outside the tree.
set -euo pipefail
# shellcheck source=../tap.sh
. "$(dirname "$0")/../tap.sh"

command -v "${CARGO:=cargo}" >/dev/null || tap_skip_all "no cargo"
unset MAKEFLAGS MAKELEVEL ACCEL_EMBED_LIBRARY CARGO_TARGET_DIR
# Building the library must not need these.
export BISON=false RE2C=false
# For a faster build.
export CFLAGS=-O1

# The working tree as a repository of its own, so that changes count before they are committed.
copy_source() {
	mkdir "$1"
	tar -C "$ACCEL_SOURCE" -c --exclude=target --exclude=Cargo.lock \
		LICENSE Makefile bindings/rust include kernels lib | tar -C "$1" -x
	git -C "$1" init -q
	git -C "$1" add .
	git -C "$1" -c user.name=test -c user.email=test@example.org commit -qm source
}

# finds_the_spoiled PROGRAM: one that was built from the example verify_entries.rs.
finds_the_spoiled() {
	"$ACCEL_BUILD/bin/accel" gen --format entries --transactions 100 >good
	"$ACCEL_BUILD/bin/accel" gen --format entries --transactions 100 --spoil 1 >bad 2>spoiled
	"$1" good
	expect_status 1 "$1" bad >found
	expect_match "^transaction $(($(grep -Eo '[0-9]+$' spoiled) - 1)): " found
	expect_match '^checked 100 transactions' found
	readelf -d "$1" | grep NEEDED >needed
	expect_status 1 grep -Ev 'libc\.|libgcc_s|ld-linux' needed
}

# With the GPU code if there is an nvcc, and in a folder whose name make could not take.
the_package_builds_alone_and_offline() {
	local program=target/debug/examples/verify_entries

	copy_source source
	(cd source/bindings/rust && "$CARGO" package --offline --no-verify)
	mkdir 'my crate'
	tar -C 'my crate' --strip-components=1 -xf source/bindings/rust/target/package/libaccel-*.crate
	rm -rf source
	cd 'my crate'
	expect_equal '' "$(find . -type l -o -path '*lib/ptx*')"
	CUDA_ARCHS='' "$CARGO" build --offline --example verify_entries
	finds_the_spoiled $program
	nm $program >symbols
	expect_status 1 grep -Ei 'accel_ptx|cupti' symbols
	[[ $ACCEL_TEST_DRIVER = none ]] || ACCEL_BACKEND=cuda $program good
}

# Debian 12's own toolchain is the oldest that the crate claims.
a_git_dependency_builds_with_the_oldest_rust() {
	local oldest

	oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$ACCEL_SOURCE/bindings/rust/Cargo.toml")
	[[ $(/usr/bin/rustc -V) = "rustc $oldest."* ]] || skip "/usr/bin/rustc is not $oldest"
	copy_source source
	mkdir -p user/src
	cp source/bindings/rust/examples/verify_entries.rs user/src/main.rs
	cat >user/Cargo.toml <<-END
		[package]
		name = "user"
		version = "0.0.0"
		edition = "2021"

		[dependencies]
		libaccel = { git = "file://$PWD/source", default-features = false }
	END
	CARGO_HOME=$PWD/home RUSTC=/usr/bin/rustc /usr/bin/cargo build --manifest-path user/Cargo.toml
	finds_the_spoiled user/target/debug/user
	ACCEL_BACKEND=cuda expect_status 2 user/target/debug/user good
}

tap_test the_package_builds_alone_and_offline
tap_test a_git_dependency_builds_with_the_oldest_rust
tap_done
