#!/bin/bash
# SPDX-License-Identifier: MIT
# accelstat in a guest that has the module, and Debian's perf_event_paranoid.
# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=selftests/counters/support.sh
. "$ACCEL_SOURCE/selftests/support.sh"

export ACCEL_BACKEND=portable

counts_the_real_slot() {
	[ -d /data ] || skip "ACCEL_TEST_DATA is not set"
	perf stat -a -x, -o theirs -e $SIGNATURES -- accelstat -x, -o out -e $SIGNATURES,task-clock -- \
		accel verify /data/mainnet/slot102815960.txs.b64
	expect_equal "3195 3195" "$(value_of $SIGNATURES) $(value_of $SIGNATURES theirs)"
	expect_match '^[0-9.]+,msec,task-clock,' out
}

the_module_agrees_with_perf_on_page_faults() {
	perf stat -x, -o theirs -e page-faults -- subject faults 2000
	accelstat -x, -o out -e page-faults -- subject faults 2000
	theirs=$(value_of page-faults theirs)
	expect_between $((theirs - 20)) "$(value_of page-faults)" $((theirs + 20))
}

the_machine_total_has_every_process() {
	accelstat -a -x, -o out -e $SIGNATURES -- env -i /bin/subject verify 1 fork verify 2
	expect_equal 3 "$(value_of $SIGNATURES)"
}

follows_a_client_of_the_module() {
	start_subject await go verify 5 say finished await end
	accelstat -x, -o out -p "$subject" -e $SIGNATURES -- \
		sh -c 'touch go; until grep -q finished said; do sleep 0.02; done'
	expect_equal 5 "$(value_of $SIGNATURES)"
}

an_ordinary_user_on_stock_debian() {
	expect_equal 3 "$(</proc/sys/kernel/perf_event_paranoid)"
	subject no-root exec accelstat -x, -e $SIGNATURES,page-faults,cycles -- \
		subject faults 2000 verify 2 2>out
	expect_equal 2 "$(value_of $SIGNATURES)"
	expect_between 2000 "$(value_of page-faults)" 4000
	expect_match 'page-faults,.*from rusage or /proc$' out
	expect_match '^<not supported>,,cycles,.*at most 2 \(it is 3\)' out
}

top_hears_of_clients_over_netlink() {
	start_subject pin 2000000 say pinned await end
	await_match pinned said
	accelstat top -d 200 >out &
	await_match "^ *$subject .* 2.00 MB +0 subject$" out
	subject verify 1
	await_match ' subject \(gone\)$' out
	kill $!
	expect_match '^1 client, from kaccel and /proc$' out
}

# Runs a command whose contexts cannot open the device.
without_the_device() {
	mv /dev/kaccel /dev/kaccel.away
	"$@"
	mv /dev/kaccel.away /dev/kaccel
}

# 5 by an outsider, 20 by its child, which is a client, and 100 by a client in the command.
the_machine_total_has_outsiders_once() {
	without_the_device start_subject await go verify 5 fork verify 20 say finished await end
	accelstat -a -x, -o out -e $SIGNATURES -- \
		sh -c 'subject verify 100; touch go; until grep -q finished said; do sleep 0.02; done'
	touch end
	wait
	expect_equal 125 "$(value_of $SIGNATURES)"
	accelstat -a -x, -o out -e $SIGNATURES -- \
		bash -ec "$(declare -f without_the_device); without_the_device subject verify 3"
	expect_equal 3 "$(value_of $SIGNATURES)"
}

top_shows_outsiders_and_clients_once() {
	without_the_device start_subject await end
	subject verify 1 say ready await end >other &
	await_match ready other
	accelstat top -n 1 -d 100 >out
	touch end
	wait
	expect_match '^2 clients, ' out
	expect_match "^ *$subject .* - +0 subject$" out
	expect_match "^ *$! .* 0 +0 subject$" out
}

a_client_of_the_module_has_latency_and_totals() {
	start_subject verify 2 say verified await end
	await_match verified said
	accelstat top -j -n 1 -d 100 >out
	expect_match '"pinned_bytes": 0, "jobs_in_flight": 0, .*since_start_ns": \{"p50": [0-9]' out
	accelstat -a --prometheus prom -- env -i /bin/subject verify 4
	expect_match '^accel_verify_signatures_total 7$' prom
}

tap_test counts_the_real_slot
tap_test the_module_agrees_with_perf_on_page_faults
tap_test the_machine_total_has_every_process
tap_test follows_a_client_of_the_module
tap_test an_ordinary_user_on_stock_debian
tap_test top_hears_of_clients_over_netlink
tap_test the_machine_total_has_outsiders_once
tap_test top_shows_outsiders_and_clients_once
tap_test a_client_of_the_module_has_latency_and_totals
tap_done
