#!/bin/bash
# SPDX-License-Identifier: MIT
# A clone of the last commit, in a fresh Debian that has only make. There is no nvcc there.
# shellcheck source=selftests/install/root.sh
. "$(dirname "$0")/root.sh"

# One test for each kind of thing that setup must provide, and for what nvcc's absence changes.
readonly TESTS=(install/ lib/exports counters/accelstat tool/poh ptx/corpus dropin/file
	runner/sanitizers guest-6.12-amd64-iommu)

clone() {
	bootstrap
	# With the security suite, which debootstrap leaves out and Debian's installer adds.
	debian_sources >"$work/etc/apt/sources.list"
	apt_in_root update
	apt_in_root install make
	git clone -q "file://$ACCEL_SOURCE" "$work/src"
}

demo() {
	in_root make -C /src setup demo >out
	expect_match '^Found: +[0-9]+:[0-9]' out
	in_root /src/build/bin/accel info >out
	expect_match 'without (CUDA|nvcc)' out
}

install_in_usr_local() {
	in_root make -C /src -j"$(nproc)" install
	main_job in_root accel
}

start_afresh from_source
tap_test clone
tap_test "make setup demo" demo
tap_test "make install" install_in_usr_local
for word in "${TESTS[@]}"; do
	tap_test "make setup check T=$word" in_root make -C /src setup check "T=$word"
done
tap_done
