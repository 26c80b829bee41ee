#!/bin/bash
# SPDX-License-Identifier: MIT
# accelstat in production: shares of time, lower bounds, latency, perf's options and Prometheus.
# shellcheck disable=SC2016 # the inner shells expand their own variables
# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=selftests/counters/support.sh
. "$(dirname "$0")/support.sh"

export ACCEL_BACKEND=cpu

# The percentage whose label matches, from JSON in "out".
share_of() {
	jq -r --arg text "$1" 'select(."metric-unit" // "" | test($text))."metric-value" | floor' out
}

# A command that ends once the subject has done its work.
readonly RUN_SUBJECT='touch go; until grep -q finished said; do sleep 0.02; done'

processes_that_overlap_count_once() {
	accelstat -j -o out -- bash -c 'start=${EPOCHREALTIME/./}
		for i in 1 2 3; do subject verify 20000 & done; wait
		sleep $((${EPOCHREALTIME/./} - start))e-6'
	expect_between 49 "$(share_of outside)" 99
	expect_between 1 "$(share_of 'longest stage: CPU kernels')" 50
}

a_stopped_process_runs_no_kernel() {
	accelstat -j -o out -- subject stop-in-job 500 verify 64
	expect_between 500000000 "$(jq -r 'select(.event == "accel/busy_ns/")."counter-value"' out)" \
		99000000000
	expect_between 1 "$(jq -r 'select(.event == "accel/cpu_kernel_ns/")."counter-value"' out)" \
		100000000
	expect_between 10 "$(share_of stopped)" 100
}

a_search_gives_lower_bounds_in_every_form() {
	start_subject await end
	accelstat -p "$subject" --timeout 20 -o out
	expect_match "$SIGNATURES .*\(lower bound\)$" out
	expect_match 'signatures/sec|searching' out
	accelstat -p "$subject" --timeout 20 -o out -x, -e accel/jobs/ -M signatures_per_second
	expect_match '^0,,accel/jobs/,[0-9]+,100.00,,lower bound$' out
	expect_match "^0,,$SIGNATURES,.*,signatures/sec \(lower bound\)$" out
	expect_match '^,,,,,0.000,signatures/sec \(incomplete\)$' out
	accelstat -p "$subject" --timeout 20 -o out -j -e $SIGNATURES --prometheus prom
	jq -e '."lower-bound"' out
	expect_match '^accel_counts_are_lower_bounds 1$' prom
	accelstat -a --no-module --timeout 20 -o out -x, -e accel/jobs/
	expect_match ',accel/jobs/,.*,lower bound$' out
	accelstat -o out -- subject verify 1
	expect_status 1 grep -E 'lower bound|incomplete' out
}

totals_go_back_to_the_start() {
	start_subject verify 6 say verified await end
	await_match verified said
	accelstat --totals -x, -o out -p "$subject"
	expect_equal "7 2 0" \
		"$(value_of $SIGNATURES) $(value_of accel/jobs/) $(value_of accel/jobs_in_flight/)"
	expect_between 1000 "$(value_of accel/latency_p50_ns/)" "$(value_of accel/latency_max_ns/)"
	accelstat --totals -o out -p $$
	expect_match "<not counted> +$SIGNATURES" out
}

latency_has_a_median_and_a_tail() {
	accelstat -x, -o out -e accel/latency_p50_ns/,accel/latency_p99_ns/,accel/latency_max_ns/ -- \
		subject verify 1 verify 1 verify 1 stop-in-job 400 verify 1
	expect_between 1000 "$(value_of accel/latency_p50_ns/)" 399000000
	expect_between 400000000 "$(value_of accel/latency_p99_ns/)" "$(value_of accel/latency_max_ns/)"
	accelstat -x, -o out -e accel/latency_max_ns/ -- subject mark 1
	expect_match '^<not counted>,ns,accel/latency_max_ns/,.*no job completed$' out
}

counts_several_processes() {
	subject verify 1 say ready await go verify 20 faults 300 say over await end >other &
	await_match ready other
	other=$!
	start_subject await go verify 5 faults 300 say finished await end
	accelstat -x, -o out -p "$subject,$other,$subject" -e $SIGNATURES,page-faults -- \
		sh -c "$RUN_SUBJECT; until grep -q over other; do sleep 0.02; done"
	expect_equal 25 "$(value_of $SIGNATURES)"
	expect_between 600 "$(value_of page-faults)" 899
	accelstat -x, -I 10 -o out2 -p "$subject,$other" -e faults &
	await_match faults out2
	kill "$subject"
	lines=$(wc -l <out2)
	until (($(wc -l <out2) > lines + 5)); do sleep 0.02; done
	touch end
	wait $!
}

groups_run_together() {
	accelstat -x, -o out -e "{minor-faults,$SIGNATURES,page-faults}:u,task-clock,{cs}" -- \
		subject faults 500 verify 2
	expect_equal "2 5" "$(value_of $SIGNATURES) $(grep -c , out)"
	grep -q '^[0-9]*,,page-faults:u,' out || skip "perf does not work here"
	expect_between 500 "$(value_of page-faults)" 2000
	expect_equal 1 "$(awk -F, '/faults/ { print $4 }' out | sort -u | wc -l)"
}

a_delay_leaves_out_the_start() {
	accelstat -x, -D 1500 -I 20 --summary -o out -e $SIGNATURES -- \
		subject verify 3 say early await go verify 4 >said &
	await_match early said
	if grep -q $SIGNATURES out; then
		touch go
		skip "the machine is too slow"
	fi
	await_match $SIGNATURES out
	touch go
	wait $!
	expect_match "^ *summary,4,,$SIGNATURES," out
	accelstat -x, -D 100000 -o out -e $SIGNATURES -- subject verify 3
	expect_match "^<not counted>,,$SIGNATURES,.*before the delay" out
}

intervals_are_limited_and_summed() {
	accelstat -x, -I 10 --interval-count 3 -o out -e faults -p $$
	expect_equal 3 "$(grep -c faults out)"
	expect_status 7 accelstat -x, -I 10 --interval-count 1 -o out -e faults -- \
		sh -c 'until grep -q faults out; do sleep 0.02; done; sleep 0.1; exit 7'
	expect_equal 1 "$(grep -c faults out)"
	accelstat -j -I 10 --summary -o out -e $SIGNATURES -- subject verify 3 sleep 50 verify 4
	jq -se 'map(select(.event)) | (last | (has("interval") | not) and ."counter-value" == "7")
		and (.[:-1] | map(."counter-value" | tonumber? // 0) | add) == 7' out
}

list_takes_patterns() {
	accelstat list LATENCY 'gpu/*_bytes/' ipc >out
	expect_equal "gpu/memory_bytes/ gpu/pcie_rx_bytes/ gpu/pcie_tx_bytes/ accel/latency_p50_ns/ \
accel/latency_p99_ns/ accel/latency_max_ns/ ipc" "$(awk '/^  [a-z]/ { print $1 }' out | xargs)"
}

reports_and_traces_a_programs_stages() {
	accelstat -x, -o out --trace trace -- subject stage disk sleep 400 leave-stage verify 1
	expect_between 400000000 "$(value_of stage/disk/)" 99000000000
	expect_match 'longest stage: disk$' out
	jq -e '.traceEvents[] | select(.name == "disk") | .cat == "program" and .dur >= 400000' trace
	accelstat -x, -r 2 -o out -e stage/disk/,stage/other/ -- subject stage disk sleep 1
	expect_match '^[0-9]+,ns,stage/disk/,,' out
	expect_match '^<not counted>,ns,stage/other/,' out
}

# await_time_in EVENT: until an interval in the file "out" gives it some.
await_time_in() {
	await_match "^ *[0-9.]+,[1-9][0-9]*,ns,$1," out
}

a_wait_counts_while_it_lasts() {
	accelstat -x, -I 20 --summary -o out -e stage/pipe/,duration_time -- \
		subject stage pipe await go leave-stage &
	await_time_in stage/pipe/
	touch go
	wait $!
	sed -n 's/^ *summary,//p' out >summary
	expect_between 50000000 "$(value_of stage/pipe/ summary)" "$(value_of duration_time summary)"
}

a_wait_that_began_unwatched_counts() {
	start_subject stage pipe say waiting await end
	await_match waiting said
	accelstat -x, -I 20 -o out -e stage/pipe/ -p "$subject" &
	await_time_in stage/pipe/
	touch end
	wait $!
}

a_job_counts_while_it_is_stuck() {
	accelstat -x, -I 20 -o out -e accel/busy_ns/ -- subject stop-in-job 600 verify 1
	expect_between 2 "$(grep -c ',[1-9][0-9]*,ns,accel/busy_ns/' out)" 100000
}

a_wait_ends_with_its_process() {
	accelstat -x, -I 20 -o out -e stage/pipe/ -- \
		sh -c 'subject stage pipe await never & until [ -e go ]; do sleep 0.02; done
		kill -9 $!; wait; until [ -e end ]; do sleep 0.02; done' &
	await_time_in stage/pipe/
	touch go
	until tail -n 1 out | grep -q ',0,ns,stage/pipe/'; do sleep 0.02; done
	touch end
	wait $!
}

accel_names_its_stages() {
	accel gen --format car --slots 2 --transactions 50 --hashes-per-tick 100 >ledger.car
	accelstat -x, -o out -- accel audit ledger.car || true
	expect_between 1 "$(value_of stage/disk/)" 99000000000
	expect_between 1 "$(value_of stage/decode/)" 99000000000
	accel gen --transactions 20 | gzip >txs.gz
	accelstat -x, -o out -- accel verify txs.gz
	for stage in disk decompress decode; do
		expect_between 1 "$(value_of stage/$stage/)" 99000000000
	done
	accelstat -x, -o out -- sh -c '(sleep 1; cat txs.gz) | accel verify -'
	expect_match 'longest stage: pipe$' out
}

export_a_run() {
	accelstat --prometheus accel.prom "$@" -- subject stage disk verify 3 verify 4 stage parse 2>err
}

prometheus_gets_counters_and_a_histogram() {
	umask 022
	export_a_run
	expect_equal "" "$(cat err)"
	expect_equal "accel.prom 644" "$(stat -c '%n %a' accel.prom*)"
	for line in 'accel_verify_signatures_total 7' 'accel_jobs_in_flight 0' \
		'accel_job_latency_seconds_count 2' 'accel_job_latency_seconds_bucket\{le="\+Inf"\} 2' \
		'accel_counts_are_lower_bounds 0' 'accel_gpu_seconds_total 0.000000000' \
		'accel_stage_seconds_total\{stage="cpu_kernel"\} [0-9.]+' \
		'accel_program_stage_seconds_total\{stage="disk"\} [0-9.]+' \
		'accel_event_seconds_total\{event="task-clock(:u)?"\} [0-9.]+'; do
		expect_match "^$line$" accel.prom
	done
	accelstat --prometheus accel.prom -- true
	expect_status 1 grep accel_verify accel.prom
}

promtool_accepts_it() {
	local promtool=${ACCEL_PROMTOOL:-promtool}

	command -v "$promtool" >/dev/null || skip "promtool is not installed"
	export_a_run
	"$promtool" check metrics <accel.prom
	LD_LIBRARY_PATH=$ACCEL_BUILD/selftests/counters/stand-ins export_a_run \
		-e faults,faults,gpu/memory_bytes/,gpu/pcie_rx_bytes/,gpu0/energy/,accel/kernel_ns/
	expect_equal 1 "$(grep -c 'event="faults' accel.prom)"
	expect_match '^accel_event_peak_bytes' accel.prom
	"$promtool" check metrics <accel.prom
}

prometheus_is_replaced_whole_on_each_interval() {
	start_subject await go verify 5 await end
	accelstat -I 5 --prometheus prom -p "$subject" -e faults &
	await_match '^accel_verify_signatures_total 1$' prom
	exec {old}<prom
	touch go
	await_match '^accel_verify_signatures_total 6$' prom
	grep -q '^accel_verify_signatures_total 1$' <&$old
	for _ in {1..50}; do
		tail -n 1 prom | grep -q ^accel_event_total
	done
	touch end
	wait $!
}

a_bad_prometheus_path_is_found_first() {
	mkfifo fifo
	for path in nonesuch/prom fifo; do
		expect_status 255 accelstat --prometheus $path -- touch ran 2>err
		expect_match "^accelstat: cannot (write|replace) '$path'" err
	done
	[ ! -e ran ] && [ -p fifo ]
}

top_prints_json() {
	start_subject verify 6 say verified await end
	await_match verified said
	accelstat top -j -n 2 -d 20 >out
	jq -se --argjson pid "$subject" 'length == 2 and (last.clients[] | select(.pid == $pid)
		| .command == "subject" and .totals.verify_signatures == 7 and .jobs_in_flight == 0
		and .per_second.jobs == 0 and .latency_ns.p99 == null
		and .latency_since_start_ns.max >= .latency_since_start_ns.p50)' out
	accelstat top -n 1 -d 20 >out
	expect_match 'VERIFIED +QUEUE +P50 +P99 +MAX' out
	expect_match "^ *$subject .* 7 +0 +- +- +- " out
}

bad_usage() {
	for bad in '-e {faults true' '-e {a,{b}} true' '-e {faults}:x true' '-e {} true' '-p 1,' \
		'--summary true' '--interval-count 2 true' '--totals true' '--totals -a -I 5' \
		'-r 2 --prometheus p true' '-e stage/twelve_chars/ true' '-D -1 true' \
		$'-e stage/\e[1m/ true' '-o same --trace same true' '--trace same --prometheus ./same true'; do
		# shellcheck disable=SC2086
		expect_status 129 accelstat $bad 2>err
		expect_match '^accelstat: ' err
	done
}

for name in processes_that_overlap_count_once a_stopped_process_runs_no_kernel \
	a_search_gives_lower_bounds_in_every_form totals_go_back_to_the_start \
	latency_has_a_median_and_a_tail counts_several_processes groups_run_together \
	a_delay_leaves_out_the_start intervals_are_limited_and_summed list_takes_patterns \
	reports_and_traces_a_programs_stages a_wait_counts_while_it_lasts \
	a_wait_that_began_unwatched_counts a_job_counts_while_it_is_stuck \
	a_wait_ends_with_its_process accel_names_its_stages \
	prometheus_gets_counters_and_a_histogram promtool_accepts_it \
	prometheus_is_replaced_whole_on_each_interval a_bad_prometheus_path_is_found_first \
	top_prints_json bad_usage; do
	tap_test $name
done
tap_done
