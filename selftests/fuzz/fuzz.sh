#!/bin/bash
# SPDX-License-Identifier: MIT
# fuzz.sh BUILD TARGET CORPUS [LIBFUZZER OPTION...]: seeds the folder CORPUS, and runs the target.
set -euo pipefail

build=$(realpath "$1") target=$2 corpus=$3
shift 3

gen() {
	"$build/bin/accel" gen "$@"
}

seed_transaction() {
	local line count=0

	gen --transactions 40 | while read -r line; do
		count=$((count + 1))
		base64 -d <<<"$line" >"$corpus/transaction-$count"
	done
}

seed_entries() {
	gen --format entries --hashes-per-tick 8 --transactions 4 >"$corpus/slot"
	gen --format entries --hashes-per-tick 8 --transactions 200 >"$corpus/busy-slot"
	gen --format entries --era alpenglow --slots 2 --transactions 2 >"$corpus/markers" 2>/dev/null
}

seed_files() {
	local format zeros

	for format in base64 base58 hex; do
		gen --format $format --transactions 2 >"$corpus/$format"
		jq --raw-input --arg format $format '{ result: { transaction: [., $format] } }' \
			"$corpus/$format" >"$corpus/$format-replies"
		jq --compact-output --slurp '{ id: 1, result: { transactions: map(.result) } }' \
			"$corpus/$format-replies" >"$corpus/$format-block"
	done
	zeros=$(printf '1%.0s' {1..32})
	jq --null-input --compact-output --arg key "$zeros" '{ version: 0, transaction: {
		signatures: [$key + $key], message: {
			header: { numRequiredSignatures: 1, numReadonlySignedAccounts: 0,
				numReadonlyUnsignedAccounts: 1 },
			accountKeys: [$key, $key], recentBlockhash: $key,
			instructions: [{ programIdIndex: 1, accounts: [0, 2], data: "3Bxs" }],
			addressTableLookups: [{ accountKey: $key, writableIndexes: [1],
				readonlyIndexes: [] }] } } }' >"$corpus/json"
	echo '[{"error":{"code":-32009,"message":"skipped"}},{"result":null}]' >"$corpus/errors"
	printf '\xef\xbb\xbf0x%064x,%0128x,"00"\r\n' 1 2 >"$corpus/triple"
	sed 's/^/1,"/; s/$/"/; 1i slot,tx' "$corpus/base64" >"$corpus/table"
	head -n 1 "$corpus/base64" | base64 -d >"$corpus/raw"
	od -An -v -tu1 "$corpus/raw" | jq -cs '., { type: "Buffer", data: . }' >"$corpus/bytes"
	jq -cR '{ id: 1, method: "sendBundle", params: [[.], { encoding: "base64" }] } |
		., { "7": { frame: tojson } }' "$corpus/base64" >"$corpus/requests"
	jq -c '.transaction | .message += { versioned: true, config: { priorityFee: "1" } }' \
		"$corpus/json" >"$corpus/grpc"
	seed_entries
}

seed_text() {
	seed_files
	for format in base64 base58 hex; do
		head -n 1 "$corpus/$format" | tr -d '\n' >"$corpus/$format-line"
	done
}

seed_shred_files() {
	local oracle era link

	oracle=$(dirname "$0")/../shreds/oracle.py
	for era in genesis 2022 alpenglow; do
		gen --format shreds --era $era --hashes-per-tick 2 --transactions 1 \
			--leaders "$corpus/leaders" 2>/dev/null |
			"$oracle" keep 's.index < 2 and not s.set' >"$corpus/$era"
		"$oracle" to_bare <"$corpus/$era" >"$corpus/$era-bare"
	done
	"$oracle" keep 'not s.index + s.is_code' <"$corpus/$era" | "$oracle" to_json >"$corpus/json"
	for link in vlans ipv6 gre cooked2; do
		"$oracle" to_capture $link pcapng <"$corpus/$era" >"$corpus/$link"
	done
	jq --raw-input 'split(" ") | { leaderScheduleEntries: [{ slot: 1, leader: .[1] }] }' \
		"$corpus/leaders" >"$corpus/leader-entries"
	jq --raw-input 'split(" ") | { result: { (.[1]): [0, 1] } }' "$corpus/leaders" >"$corpus/reply"
}

seed_car() {
	local style

	gen --format car --era alpenglow --slots 4 --transactions 3 --metadata 9 >"$corpus/car" 2>/dev/null
	for style in frames longer; do
		python3 -B "$(dirname "$0")/../audit/ledger.py" restyle $style <"$corpus/car" >"$corpus/$style"
	done
}

seed_audit() {
	local form

	seed_car
	for form in -vv -vvv; do
		python3 -B "$(dirname "$0")/../audit/ledger.py" to_json $form <"$corpus/car" >"$corpus/json$form"
	done
	gen --format entries --first-slot 459652999 --slots 3 --transactions 3 --hashes-per-tick 2 \
		>"$corpus/entries" 2>/dev/null
	cp "$(dirname "$0")/../audit/reports-v1.json" "$corpus"
}

seed_blocks() {
	local era

	for era in genesis alpenglow; do
		gen --format entries --era $era --slots 2 --transactions 3 --hashes-per-tick 2 \
			>"$corpus/$era" 2>/dev/null
	done
}

seed_ptx() {
	cp "$(dirname "$0")"/../ptx/cases/* "$corpus"
}

# Their inputs are lists of choices, and any bytes are one.
seed_backends() {
	local seed

	for seed in {1..8}; do
		gen --seed "$seed" --transactions 1 | base64 -d | tail -c +2 >"$corpus/choices-$seed"
	done
}

seed_shreds() {
	seed_backends
}

seed_dropin() {
	seed_backends
}

stand_in=$build/selftests/cuda-driver
if [[ -e $stand_in/libcuda.so.1 ]]; then
	export ACCEL_TEST_DRIVER=stand-in LD_LIBRARY_PATH=$stand_in
fi
export ACCEL_BACKEND=cpu ACCEL_THREADS=1

# Twice the longest transaction; a list of choices needs far less.
case $target in
backends | dropin | shreds) longest=256 ;;
*) longest=8192 ;;
esac

[[ $target != audit ]] || set -- -close_fd_mask=3 "$@"

mkdir -p "$corpus"
"seed_$target"
exec "$build/fuzz/$target" -max_len=$longest -timeout=120 -print_final_stats=1 \
	-artifact_prefix="$build/fuzz/$target-" "$@" "$corpus"
