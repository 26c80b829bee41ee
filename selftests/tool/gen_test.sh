#!/bin/bash
# SPDX-License-Identifier: MIT
# accel gen, info and bench, the demo and the first example.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

a_seed_gives_the_same_transactions_in_every_form() {
	local options=(--transactions 1100 --slots 3 --hashes-per-tick 20)

	accel gen "${options[@]}" >lines
	expect_equal 1100 "$(sort -u lines | wc -l)"
	ACCEL_THREADS=5 accel gen "${options[@]}" | cmp - lines
	accel gen "${options[@]}" --format base58 | cmp - <(oracle to_base58 <lines)
	accel gen "${options[@]}" --format entries | oracle to_transactions | cmp - lines
	accel gen "${options[@]}" --format hex | run 0 verify -
	expect_equal 2200 "$(accel gen "${options[@]}" --seed 2 | sort -u - lines | wc -l)"
	expect_equal '["legacy",0,1]' "$(oracle to_block base64 <lines |
		jq -c '[.result.transactions[].version] | unique | sort_by(type != "string")')"
}

entries_keep_the_rules() {
	for hashes in 2 3 500; do
		accel gen --format entries --slots 2 --transactions 500 --hashes-per-tick $hashes >slots
		expect_equal True "$(oracle to_links <slots | cut -d ' ' -f 3 | sort -u)"
		run 0 poh --json --trust-first --hashes-per-tick $hashes --tick-offset 0 slots
		expect_json 128 .ticks
	done
}

spoils_what_it_says() {
	accel gen --transactions 100 --spoil 7 2>spoiled | run 1 verify --each -
	expect_equal 7 "$(wc -l <spoiled)"
	expect_equal "$(grep -Eo '[0-9]+$' spoiled | xargs)" "$(bad_records)"
}

info_follows_the_environment() {
	ACCEL_BACKEND=portable ACCEL_THREADS=3 run 0 info --json
	expect_json '["portable",3,0]' '[.cpu_backend, .threads, .gpus]'
	expect_json true '.components | map(select(.in_use | not)) | length > 0 and all(.detail != "")'
	ACCEL_BACKEND=portable run 0 info
	expect_match 'not used' out
	ACCEL_BACKEND=abacus refused 'must be auto' info
}

the_summary_names_the_back_end() {
	sample 10
	ACCEL_BACKEND=portable run 0 verify --json clean
	expect_json portable .backend
	if [[ $ACCEL_TEST_DRIVER != none ]]; then
		ACCEL_BACKEND=cuda run 0 verify --json clean
		expect_json cuda .backend
	fi
}

bench_covers_every_operation_and_context() {
	printf 'num_hashes\ttransactions\n100\t2\n1\t1\n50\t0\n' >lengths
	run 0 bench --json --time 0 --sizes 1,9 --backends cpu,portable --threads 1,2 \
		--invalid-percent 30 --message-length 0 --chain-length 10 --lengths lengths
	expect_json '[]' '["verify", "verify-buf", "verify-votes", "poh-chains", "poh-slot"] -
		(.points | map(.operation))'
	expect_json '[8]' '.points | group_by(.operation) | map(length) | unique'
	expect_json true '.points | all(.rate > 0 and .peer_rate_one > 0 and .ratio_all > 0)'
	run 0 bench --time 0 --ops verify,poh-slot --max-size 1 --backends cpu
	expect_match '^verify on cpu .*libsodium' out
	expect_match '^poh-slot on cpu .*OpenSSL' out
	echo -e 'x\t0' >>lengths
	refused 'line 5' bench --ops poh-slot --lengths lengths
}

demo() {
	"$ACCEL_SOURCE/tools/scripts/demo.sh" "$ACCEL_BUILD/bin/accel" . >out
	expect_match '^Found: +[0-9:]+ [0-9:]+ [0-9:]+$' out
}

first_example() {
	local example=$ACCEL_BUILD/examples/check_transaction

	accel gen --transactions 1 | base64 -d | "$example" >out
	expect_equal "signature 1: valid" "$(<out)"
	accel gen --transactions 1 --spoil 1 | base64 -d | expect_status 1 "$example"
	expect_status 1 "$example" </dev/null
}

tap_test a_seed_gives_the_same_transactions_in_every_form
tap_test entries_keep_the_rules
tap_test spoils_what_it_says
tap_test info_follows_the_environment
tap_test the_summary_names_the_back_end
tap_test bench_covers_every_operation_and_context
tap_test demo
tap_test first_example
tap_done
