# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# shellcheck source=selftests/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tap.sh"

# These tests start builds of their own, which must not take the caller's options or job slots.
unset MAKEFLAGS MFLAGS MAKELEVEL

# main_job ACCEL...: the command passes a good slot, and finds the faults in a spoiled one.
main_job() {
	"$@" gen --format entries --transactions 100 --hashes-per-tick 500 >good.bin
	"$@" gen --format entries --transactions 100 --hashes-per-tick 500 --spoil 2 >spoiled.bin
	"$@" verify - <good.bin
	"$@" poh --trust-first --hashes-per-tick 500 - <good.bin
	expect_status 1 "$@" verify - <spoiled.bin >report
	expect_match '98 ok, 2 bad' report
	expect_status 1 "$@" poh - <spoiled.bin
}

# start_afresh NAME: empties and sets $work, which is kept so that a failure can be looked into.
start_afresh() {
	work=$ACCEL_BUILD/machines/$1
	rm -rf "$work"
	mkdir -p "$work"
}

# make_in_work ARGUMENT...: builds this tree with no CUDA, into $work.
make_in_work() {
	make -C "$ACCEL_SOURCE" -j"$(nproc)" BUILD="$work" NVCC= "$@"
}
