#!/bin/bash
# SPDX-License-Identifier: MIT
# accel and stock perf, in a guest that has the module.
# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"

PATH=$ACCEL_BUILD/bin:$PATH
readonly TRANSACTIONS=12

# Prints the number of signatures.
generate() {
	accel gen --transactions $TRANSACTIONS --spoil 2 >txs 2>/dev/null
	{ accel verify --json txs || true; } | grep -o '"signatures": *[0-9]*' | grep -o '[0-9]*$'
}

# count EVENT: from the output of perf stat -x,
count() {
	awk -F, -v event="$1" '$3 == event { print $1 }' counts
}

pins_taken() {
	echo 1 >/proc/sys/vm/stat_refresh
	awk '/^nr_foll_pin_acquired/ { print $2 }' /proc/vmstat
}

info_says_where_buffers_come_from() {
	accel info >out
	expect_match 'module +in use +buffers are pinned dma-bufs' out
	mv /dev/kaccel /dev/hidden
	accel info >out || true
	mv /dev/hidden /dev/kaccel
	expect_match 'module +not used +buffers are memfds: there is no /dev/kaccel' out
}

perf_counts_each_signature() {
	local signatures

	signatures=$(generate)
	((signatures >= TRANSACTIONS))
	expect_status 1 perf stat -a -x, --output=counts -e accel/verify_signatures/,accel/verify_rejected/ \
		-e accel/buffer_fallbacks/,kaccel:kaccel_buf_create -- accel verify txs
	expect_equal "$signatures" "$(count accel/verify_signatures/)"
	expect_equal 2 "$(count accel/verify_rejected/)"
	expect_equal 1 "$(count kaccel:kaccel_buf_create)"
	expect_equal 0 "$(count accel/buffer_fallbacks/)"
}

# The last line is no transaction, so it stays out of the buffer.
verdicts_do_not_depend_on_the_module() {
	accel gen --transactions 4 --spoil 1 --format entries --hashes-per-tick 8 >ledger 2>/dev/null
	generate >/dev/null
	{ cat txs && printf '%064d %0128d %04800000d\n' 0 0 0; } >long
	set -- verify --each txs ledger long txs
	expect_status 1 accel "$@" >with
	mv /dev/kaccel /dev/hidden
	accel "$@" >without || true
	mv /dev/hidden /dev/kaccel
	expect_equal $((3 * TRANSACTIONS + 5)) "$(wc -l <with)"
	cmp with without
}

# With a pipe among them, each file is a batch. A buffer is pinned for the GPU at its second, and read
# in place at its third.
the_cuda_back_end_pins_module_buffers() {
	local files=(txs txs txs txs txs txs txs txs -) signatures pins

	[ -e "$ACCEL_BUILD/selftests/cuda-driver/libcuda.so.1" ] || skip "built without nvcc"
	signatures=$(($(generate) * ${#files[@]}))
	pins=$(pins_taken)
	ACCEL_BACKEND=cuda LD_LIBRARY_PATH=$ACCEL_BUILD/selftests/cuda-driver \
		expect_status 1 perf stat -a -x, --output=counts -e accel/gpu_items/,accel/verify_rejected/ \
		-e accel/buffer_fallbacks/ -- sh -c 'cat txs | accel verify "$@"' sh "${files[@]}"
	expect_equal "$signatures" "$(count accel/gpu_items/)"
	expect_equal $((2 * ${#files[@]})) "$(count accel/verify_rejected/)"
	expect_equal 0 "$(count accel/buffer_fallbacks/)"
	(($(pins_taken) - pins >= 1024))
}

bench_times_each_call_beside_its_peer() {
	accel bench --ops module-alloc,module-register,module-read --backends cpu --time 0.1 >table
	expect_equal 9 "$(awk '$1 ~ /^[0-9,]+$/ && $NF > 0' table | wc -l)"
	cp table "$tap_scratch/table"
}

tap_test info_says_where_buffers_come_from
tap_test perf_counts_each_signature
tap_test verdicts_do_not_depend_on_the_module
tap_test the_cuda_back_end_pins_module_buffers
tap_test bench_times_each_call_beside_its_peer
sed 's/^/# /' "$tap_scratch/table"
tap_done
