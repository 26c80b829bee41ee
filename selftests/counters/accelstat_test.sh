#!/bin/bash
# SPDX-License-Identifier: MIT
# accelstat's flags, formats and exit statuses.
# shellcheck disable=SC2016 # the inner shells expand their own variables
# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=selftests/counters/support.sh
. "$(dirname "$0")/support.sh"

counts_the_real_slot() {
	[ -n "${ACCEL_TEST_DATA-}" ] || skip "ACCEL_TEST_DATA is not set"
	accelstat -x, -e $SIGNATURES,task-clock -- \
		accel verify "$ACCEL_TEST_DATA/mainnet/slot102815960.txs.b64" 2>out
	expect_equal 3195 "$(value_of $SIGNATURES)"
	expect_match '^[0-9]+\.[0-9]{2},msec,task-clock(:u)?,[0-9]+,100\.00,' out
	expect_equal 2 "$(wc -l <out)"
}

counts_every_child() {
	accelstat -x, -o out -e $SIGNATURES -- \
		sh -c 'for i in $(seq 20); do subject verify 1 fork verify 2 & done; wait'
	expect_equal 60 "$(value_of $SIGNATURES)"
}

finds_a_child_that_closed_its_descriptors() {
	accelstat -x, -o out -e $SIGNATURES -- \
		bash -c 'for ((fd = 3; fd < 99; fd++)); do exec {fd}>&-; done; subject verify 3'
	expect_equal 3 "$(value_of $SIGNATURES)"
}

finds_a_child_that_changed_its_user() {
	accelstat -x, -o out -e $SIGNATURES -- subject no-root verify 3
	expect_equal 3 "$(value_of $SIGNATURES)"
}

nests() {
	accelstat -x, -o out -e $SIGNATURES -- subject verify 1 exec \
		accelstat -x, -o inner -e $SIGNATURES -- subject verify 2
	expect_equal "3 2" "$(value_of $SIGNATURES) $(value_of $SIGNATURES inner)"
}

counts_the_drop_in() {
	accelstat -x, -o out -e $SIGNATURES -- accel bench --ops dropin-verify --sizes 8 --time 0
	expect_between 8 "$(value_of $SIGNATURES)" 10000
}

what_was_not_seen_is_not_zero() {
	accelstat -x, -o out -e $SIGNATURES,gpu99/energy/ -- true
	expect_match "^<not counted>,,$SIGNATURES,0,100.00,,no libaccel context" out
	expect_match '^<not supported>,mJ,gpu99/energy/,0,100.00,,[^,]+$' out
}

the_default_report_ends_with_metrics_and_a_stage() {
	ACCEL_BACKEND=cpu accelstat -- subject verify 50 2>out
	expect_match "^ Performance counter stats for 'subject verify 50':" out
	expect_match " 50 +$SIGNATURES" out
	expect_match 'seconds time elapsed' out
	tail -n 12 out >end
	expect_match '[0-9] signatures/sec' end
	expect_match '[0-9] ns per signature' end
	expect_equal "CPU kernels" "$(grep . out | tail -n 1 | sed 's/.*longest stage: //')"
}

times_the_bus_and_the_gpu() {
	[ "$ACCEL_TEST_DRIVER" != none ] || skip "no CUDA driver to test with"
	ACCEL_BACKEND=cuda accelstat -x, -o out --trace trace -- subject verify 40 mark 5
	for event in transfer_ns gpu_kernel_ns staging_ns; do
		expect_between 1 "$(value_of accel/$event/)" "$(value_of accel/busy_ns/)"
	done
	expect_equal 0 "$(value_of accel/cpu_kernel_ns/)"
	expect_match 'GB/s on the bus' out
	expect_equal "GPU kernel,download,job,process_name,queue wait,staging,stream marker,upload" \
		"$(jq -r '[.traceEvents[].name] | unique | join(",")' trace)"
}

writes_a_trace() {
	cp "$(command -v subject)" $'a"\e\xff'
	ACCEL_BACKEND=cpu accelstat -o out --trace trace -- $'./a"\e\xff' verify 3 mark 7 verify 4
	jq -e '.traceEvents as $all
		| [$all[] | select(.name == "job" and .ph == "b")] as $jobs
		| ($all[] | select(.ph == "i")) as $mark
		| [$jobs[].args.items] == [3, 4] and $mark.args.marker == "7"
		and $jobs[0].ts < $mark.ts and $mark.ts < $jobs[1].ts
		and ([$all[] | select(.ph == "X").args.items] | add) == 7
		and ([$all[] | select(.ph == "b").id2] == [$all[] | select(.ph == "e").id2])' trace
	expect_match 'stats for ..\/a"\\x1b\\xff' out
}

prints_stream_markers_in_order() {
	accelstat -j -o out -e $SIGNATURES -- subject mark 18446744073709551615 verify 1 mark 2
	expect_equal "18446744073709551615 2" "$(jq -r '."stream-marker" // empty' out | xargs)"
	accelstat -x, -o out -e $SIGNATURES -- subject mark 4
	expect_equal 4 "$(value_of stream-marker)"
}

json_has_perfs_keys() {
	accelstat -j -o out -M signatures_per_second -e page-faults -- subject verify 3
	jq -se --arg event $SIGNATURES '(.[1] | .event == $event and ."counter-value" == "3"
		and has("unit") and has("event-runtime") and ."pcnt-running" == 100)
		and (last | ."metric-unit" == "signatures/sec" and ."metric-value" > 0)' out
}

repeats_with_a_deviation() {
	# 10, 20 and 30: the mean is 20, and its deviation 10 / sqrt(3).
	accelstat -x, -r 3 -o out -e $SIGNATURES -- \
		sh -c 'echo >>runs; subject verify $((10 * $(wc -l <runs)))'
	expect_match "^20,,$SIGNATURES,28\.87%," out
	accelstat -r 2 -e $SIGNATURES -- subject verify 1 2>out
	expect_match '\(2 runs\)' out
	expect_match '[0-9] \+- [0-9.]+ seconds time elapsed' out
}

sum_of_intervals() {
	awk -F, '$4 ~ /^accel/ { sum += $2 } END { print sum + 0 }' out
}

await_sum() {
	await_match $SIGNATURES out
	until (($(sum_of_intervals) >= $1)); do sleep 0.02; done
}

intervals_add_up() {
	accelstat -x, -I 10 -o out -e $SIGNATURES -- subject verify 3 await go verify 4 &
	await_sum 3
	touch go
	wait $!
	expect_equal 7 "$(sum_of_intervals)"
}

follows_a_process_and_its_new_children() {
	start_subject await go verify 5 fork verify 20 await end
	accelstat -x, -I 10 -o out -e $SIGNATURES -p "$subject" &
	await_match $SIGNATURES out
	touch go
	await_sum 25
	touch end
	wait $!
	expect_equal 25 "$(sum_of_intervals)"
}

a_command_bounds_p_and_a() {
	start_subject await go verify 5 faults 500 say finished await end
	accelstat -x, -o all -a -e $SIGNATURES -- \
		accelstat -x, -o out -p "$subject" -e $SIGNATURES,page-faults -- \
		sh -c 'subject verify 7; touch go; until grep -q finished said; do sleep 0.02; done'
	expect_equal 5 "$(value_of $SIGNATURES)"
	expect_between 500 "$(value_of page-faults)" 1000
	expect_between 12 "$(value_of $SIGNATURES all)" 1000000000000
}

killing_it_harms_nobody() {
	for signal in KILL TERM; do
		rm -f go said
		# More records than the ring holds, with nobody to take them.
		# shellcheck disable=SC2046
		accelstat --trace trace -o out -- subject say ready await go \
			$(printf 'mark 1 %.0s' {0..17000}) verify 2 say survived >said &
		await_match ready said
		kill -$signal $!
		expect_status $((128 + $(kill -l $signal))) wait $!
		touch go
		await_match survived said
	done
	expect_match 'seconds time elapsed' out
}

without_perf_it_uses_rusage() {
	subject no-perf exec true || skip "needs seccomp"
	subject no-perf exec accelstat --no-module -x, -o out -e $SIGNATURES,page-faults,task-clock,cs -- \
		sh -c 'subject faults 2000 verify 2; true'
	expect_equal 2 "$(value_of $SIGNATURES)"
	expect_between 2000 "$(value_of page-faults)" 4000
	expect_match '^[0-9.]+,msec,task-clock,.*from rusage or /proc$' out
	expect_match '^<not supported>,,cs,.*perf_event_' out
}

needs_no_root() {
	cp "$ACCEL_BUILD"/{bin/accelstat,selftests/counters/subject} .
	subject no-root exec ./accelstat -x, -e $SIGNATURES,page-faults -- ./subject verify 2 2>out
	expect_equal 2 "$(value_of $SIGNATURES)"
	expect_between 1 "$(value_of page-faults)" 10000
}

agrees_with_perf_on_page_faults() {
	perf stat -x, -o theirs -e page-faults -- subject faults 20000 || skip "perf does not work here"
	accelstat -x, -o out -e page-faults -- subject faults 20000
	theirs=$(value_of page-faults theirs)
	expect_between $((theirs - 20)) "$(value_of page-faults)" $((theirs + 20))
}

exit_statuses() {
	expect_status 7 accelstat -e faults sh -c 'exit 7'
	expect_status 137 accelstat -e faults sh -c 'kill -9 $$'
	expect_status 0 accelstat -e faults --timeout 20 sleep 1000
	expect_status 0 accelstat -e faults --timeout 20 -p $$
	expect_status 255 accelstat -e faults ./nonesuch
	expect_status 255 accelstat -p 2147483647
	expect_status 255 accelstat -o /dev/full true
	for bad in '' '-e nonesuch touch ran' '-e faults, true' '-M x true' '-I 0 true' '-r x true' \
		'-j -x, true' '-a -p 1' '-p 1,x' '-r 2 -a' '--bogus true' '-e' 'list nonesuch' 'top -d 0'; do
		# shellcheck disable=SC2086
		expect_status 129 accelstat $bad 2>err
		expect_match '^accelstat: ' err
	done
	[ ! -e ran ]
}

the_command_keeps_its_streams_and_limits() {
	probe='ulimit -Sn; grep -E "^Sig(Blk|Ign)" /proc/self/status; cat'
	ulimit -Sn 500
	expect_equal "$(echo in | sh -c "$probe")" "$(echo in | accelstat -o out sh -c "$probe")"
	accelstat -o out --append true
	expect_equal 2 "$(grep -c '^# started on' out)"
}

lists_events_with_reasons() {
	accelstat list >out
	expect_match "^  $SIGNATURES +signatures" out
	expect_match '^  ipc +1 \* instructions / cycles' out
	subject no-perf no-root exec "$(cp "$(command -v accelstat)" . && echo ./accelstat)" list >out
	expect_match '^  cycles +unavailable \[[0-9]\]' out
	expect_match '^  \[[0-9]\] .*perf_event_' out
}

top_shows_clients_and_gpus() {
	start_subject await end
	LD_LIBRARY_PATH=$ACCEL_BUILD/selftests/counters/stand-ins${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
		accelstat top -n 1 -d 120 >out
	expect_match "^ *$subject .* subject$" out
	expect_match '^GPU 0: +40% busy +1.00 MB used' out
}

for name in counts_the_real_slot counts_every_child finds_a_child_that_closed_its_descriptors \
	finds_a_child_that_changed_its_user nests counts_the_drop_in what_was_not_seen_is_not_zero \
	the_default_report_ends_with_metrics_and_a_stage times_the_bus_and_the_gpu writes_a_trace \
	prints_stream_markers_in_order json_has_perfs_keys repeats_with_a_deviation intervals_add_up \
	follows_a_process_and_its_new_children a_command_bounds_p_and_a killing_it_harms_nobody \
	without_perf_it_uses_rusage needs_no_root agrees_with_perf_on_page_faults exit_statuses \
	the_command_keeps_its_streams_and_limits lists_events_with_reasons top_shows_clients_and_gpus; do
	tap_test $name
done
tap_done
