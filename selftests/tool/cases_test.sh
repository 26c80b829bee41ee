#!/bin/bash
# SPDX-License-Identifier: MIT
# Inputs from public bug reports, which lie beside the test data.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

readonly ZERO=11111111111111111111111111111111
data=${ACCEL_TEST_DATA-}

# each_case COMMAND FOLDER: reads lines of STATUS|ARGUMENTS|TEXT, where TEXT must be printed.
each_case() {
	local status words text arguments

	need_data
	[[ -d $data/../cases/$2 ]] || skip "there are no cases beside ACCEL_TEST_DATA"
	ln -s "$data/../cases/$2"/* .
	while IFS='|' read -r status words text; do
		read -ra arguments <<<"$words"
		run "$status" "$1" "${arguments[@]}"
		cat out err | tr '\n' ' ' >all
		expect_match "$text" all
	done
}

transactions() {
	each_case verify verify <<-END
		1|wrapped-bad-signature.json|1 ok, 1 bad
		2|wrapped-errors.json|RPC error -32007.*null result
		0|grpc-block.json|3 records
		0|big-fee.json|1 ok
		0|v1-96-accounts.b64|1 ok
		0|header.csv|3 records
		1|partly-signed.b64|signed \(signer 2.*signer 1 .*signer 3.*not match \(signer 3
		1|bare-message.b64|record 4 \(line 4\): a message without signatures
		2|signature-only.txt|a transaction's id
		1|trimmed-signatures.b64|1 bad
		1|trimmed-signatures.b64 header.csv|3 ok, 1 bad
		0|uint8array-tostring.txt|1 record
		0|wallet-message.txt|1 record
		2|block-notification-null.json|3 ok.*slot 101.*UnsupportedTransactionVersion
		2|batch-mixed.json|id 11:.*id 14:.*id 15:
		0|false-precompile.b64|1 precompile instruction
		1|torsion-in-r.b64 zero-key.b64|2 bad
		0|--policy zip215 torsion-in-r.b64 zero-key.b64|2 ok
		1|--policy simd0376 torsion-in-r.b64 zero-key.b64|^zero-key.*1 ok, 1 bad
	END
}

entries() {
	each_case poh entries <<-END
		0|--start $ZERO markers.bin|2 entries
		2|one-entry.bin|unproved
		1|--start $ZERO --hashes-per-tick 10 --tick-offset 0 zero-hash-tick.bin|no hash
		1|--start 8uxE7wMZHg3vBRwCyKSv3DuGWYhQMMjPM8DCxsBo5nPt repeated-leaf.bin|repeat
		1|--hashes-per-tick 62500 long-tick.bin|of 0 hashes checked
	END
}

real_replies() {
	need_data
	run 0 verify --json "$data/ledger/getBlock.json.zip"
	expect_json '[1790,1810,5]' '[.valid, .signatures, .unchecked_precompiles]'
	refused jsonParsed verify --json "$data/ledger/block_v2.json"
	expect_json '[0,10]' '[.invalid, .unchecked]'
}

tap_test transactions
tap_test entries
tap_test real_replies
tap_done
