#!/bin/bash
# SPDX-License-Identifier: MIT
# A cross build, run by qemu-user. Debian's arm64 libraries are unpacked, not installed.
# shellcheck source=selftests/install/common.sh
. "$(dirname "$0")/common.sh"

readonly TRIPLET=aarch64-linux-gnu
readonly PACKAGES=(libarchive-dev libcsv{3,-dev} libcurl4-openssl-dev libgmp{10,-dev}
	libisal{2,-dev} libjansson{4,-dev} libpcap0.8-dev libsodium{23,-dev} libssl{3,-dev}
	libzstd-dev zlib1g-dev)
readonly TESTS=(lib/{data,poh,policy,queue,sample,sha2,sha256,sign,verify}
	solana/{entries,transaction})

for tool in $TRIPLET-gcc qemu-aarch64 apt-get; do
	command -v "$tool" >/dev/null || tap_skip_all "$tool is not installed"
done

start_afresh arm64
scratch=$work
libraries=$work/debian/usr/lib/$TRIPLET
programs=("${TESTS[@]/#/$work/selftests/}")
programs=("${programs[@]/%/_test}")
# shellcheck source=selftests/kmod/guest/apt.sh
. "$ACCEL_SOURCE/selftests/kmod/guest/apt.sh"

cross_build() {
	local package

	apt_for arm64 get -qq download "${PACKAGES[@]}"
	for package in *.deb; do
		dpkg-deb -x "$package" "$work/debian"
	done
	make_in_work CC=$TRIPLET-gcc CFLAGS='-O2 -Werror' LDFLAGS="-L$libraries" \
		CPPFLAGS="-isystem $work/debian/usr/include/$TRIPLET" \
		"$work/bin/accel" "$work"/lib/lib{accel,cuda-crypt}.so "${programs[@]}"
}

emulate() {
	ACCEL_TEST_DRIVER=none qemu-aarch64 -L /usr/$TRIPLET -E LD_LIBRARY_PATH="$libraries" "$@"
}

passes() {
	emulate "$1" >out || fail "$(<out)"
	! grep -q 'Totals: pass:0 ' out || skip "$(grep -m 1 SKIP out)"
}

tap_test cross_build
tap_test "main job" main_job emulate "$work/bin/accel"
for program in "${programs[@]}"; do
	tap_test "${program##*/}" passes "$program"
done
tap_done
