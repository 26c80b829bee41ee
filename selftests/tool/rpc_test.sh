#!/bin/bash
# SPDX-License-Identifier: MIT
# accel verify on saved RPC replies.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

every_encoding_and_wrapping() {
	spoiled_sample
	for encoding in base64 base58 binary json; do
		oracle to_block $encoding <lines >block
		oracle to_replies $encoding <lines >replies
		same_verdicts "$encoding block" <block
		same_verdicts "$encoding replies" <replies
		for filter in . .result '[.]' .result.transactions '.result.transactions[]'; do
			jq "$filter" block | same_verdicts "$encoding $filter"
		done
		for filter in '.result.transactions[].transaction' 'del(.result.transactions[].version)'; do
			if [[ $encoding == json ]]; then
				jq "$filter" block | run 2 verify --each -
				cmp <(grep ' ok$' expected) <(grep ' ok$' out)
			else
				jq "$filter" block | same_verdicts "$encoding $filter"
			fi
		done
		jq -c .result replies | same_verdicts "$encoding results"
		jq -s . replies | same_verdicts "$encoding batch"
	done
}

untidy_replies_change_nothing() {
	spoiled_sample
	oracle to_replies json <lines >replies
	sed 's/^/\xef\xbb\xbf/' replies | same_verdicts "byte-order marks"
	tr -d '\n' <replies | same_verdicts "no newlines"
	jq --tab . replies | sed 's/$/ \r\n/' | same_verdicts "CRLF and blank lines"
	sed 's,/,\\/,g; s/"transaction"/"transactio\\u006e"/' replies | same_verdicts "escapes"
	dd bs=7 status=none <replies | same_verdicts "small reads"
}

names_the_transaction() {
	accel gen --transactions 4 >lines
	oracle to_block json <lines | jq '.result.transactions[2].transaction.message.recentBlockhash =
		"11111111111111111111111111111111"' >block
	run 1 verify --json block
	expect_json "3 $(oracle to_ids <lines | sed -n 3p)" '.failures[] | "\(.record) \(.id)"'
}

a_message_that_cannot_be_rebuilt_is_unchecked() {
	local edit reason

	accel gen --transactions 2 | oracle to_replies json >replies
	while IFS='#' read -r edit reason; do
		{ head -n 1 replies | jq ".result |= (.transaction$edit)" && tail -n 1 replies; } |
			run 2 verify --each -
		expect_match "^1 unchecked .*$reason" out
		expect_match '^2 ok' out
	done <<-'END'
		.signatures[0] = "0"#signatures are not
		.message.header = null#header is missing
		.message.accountKeys[1] += "zz"#accountKeys are not
		.message.header.numReadonlySignedAccounts = 256#a count or index
		.message.instructions[0].accounts[0] = 0.5#account indexes
		.message.instructions[0].data = "z" * 9000#longer than 4096
		.message.instructions = [range(600) | {}]#longer than 4096
		.message.addressTableLookups = [{}]#addressTableLookups is in
		.message.transactionConfig = {heapSize: 1}#transactionConfig is in
		 |= . | .version = 2#version is unknown
		 = ["!!!!", "base64"]#not valid base64
		 = [1]#too short
	END
}

replies_without_transactions_name_the_cause() {
	local cause reply

	while IFS='#' read -r cause reply; do
		refused "$cause" verify - <<<"$reply"
	done <<-'END'
		RPC error -32007: Slot 5 was skipped#{"error":{"code":-32007,"message":"Slot 5 was skipped"}}
		RPC error 429: \\x1b#{"code":429,"message":"\u001b"}
		null result#{"jsonrpc":"2.0","result":null,"id":1}
		null result#null
		no list of transactions#{"result":{"blockhash":"1","signatures":["1"]}}
		accounts but no messages#{"transactions":[{"transaction":{"accountKeys":[],"signatures":[]}}]}
		unknown encoding 'base64\+zstd'#{"transaction":["AA==","base64+zstd"]}
		nor a reply to getBlock#{"result":12}
		no transaction to check#{"result":{"transactions":[]}}
		is empty#[]
		bad JSON#{"result" 1}
		bad JSON#{"transactions":[],"rewards":[{1}]}
		same key twice#{"signatures":[],"message":{},"message":{}}
		id 7: RPC error 5: no#{"id":7,"error":{"code":5,"message":"no"}}
		slot 9: RPC error: \{"Late":\[1\]\}#{"slot":9,"block":null,"err":{"Late":[1]}}
		not the transaction#{"params":{"result":{"context":{},"value":{"signature":"1"}}}}
	END
	run 0 verify --allow-empty - <<<'{"result":{"transactions":[]}}'
}

a_label_among_transactions_is_unchecked() {
	accel gen --transactions 2 | oracle to_block base64 |
		jq '.result.transactions += ["base64"]' >block
	run 2 verify --each block
	expect_verdicts 'ok ok unchecked'
}

json_parsed_is_refused_once() {
	accel gen --transactions 5 | oracle to_block json |
		jq '.result.transactions[].transaction.message.accountKeys[] |= {pubkey: .}' >block
	refused 'jsonParsed.*base64' verify block
	expect_equal 1 "$(wc -l <err)"
}

an_error_among_replies_fails_the_whole() {
	accel gen --transactions 4 | oracle to_replies base64 | sed '3i {"result":null}' >replies
	refused 'replies: line 3: null result' verify --json replies
	expect_json '[false,4,3]' '[.ok, .valid, .errors[0].line]'
}

no_cut_off_reply_passes() {
	local size

	accel gen --transactions 3 | oracle to_block base64 | jq -cj '[.]' >block
	size=$(wc -c <block)
	for length in $(seq 1 61 "$size") $(seq $((size - 35)) $((size - 1))); do
		head -c "$length" block | refused 'cut off' verify -
	done
}

memory_does_not_follow_the_size_of_a_block() {
	local element

	element=$(accel gen --transactions 1 | oracle to_replies base64 |
		jq -c '.result | .meta.logMessages = [range(500) | "a line of the log"]')
	{
		echo '{"result": {"transactions": ['
		head -n 6000 < <(yes "$element,")
		echo "$element]}}"
	} | ACCEL_BACKEND=cpu ACCEL_THREADS=2 measure_memory accel verify --json - >out
	expect_json 6001 .valid
	(($(<peak) < 256))
	refused 'over 32 MiB' verify - < <(printf '{"a": "' && tr '\0' a </dev/zero)
}

grpc_and_javascript_forms() {
	spoiled_sample 60
	for form in protobuf snake base58 hex buffers web3; do
		oracle to_grpc $form <lines | same_verdicts $form
	done
	for form in list buffer uint8array; do
		oracle to_json_bytes $form <lines | same_verdicts $form
		oracle to_json_bytes $form <lines | jq --sort-keys --slurp '{ txs: . }' |
			same_verdicts "$form in a wrapper"
		oracle to_json_bytes $form <lines | jq --slurp -c . | same_verdicts "$form in an array"
	done
}

requests_and_captures() {
	spoiled_sample 20
	oracle to_base58 <lines >base58
	jq -R '{ id: 1, method: "sendTransaction", params: [., { encoding: "base64" }] }' lines |
		same_verdicts sendTransaction
	jq -Rn '{ id: 1, method: "sendBundle", params: [[inputs]] }' base58 | same_verdicts sendBundle
	{
		echo '{"jsonrpc":"2.0","id":1,"method":"blockSubscribe","params":["all"]}'
		echo '{"jsonrpc":"2.0","result":7,"id":1}'
		oracle to_block base64 <lines | jq -c '{ method: "blockNotification", params: {
			result: { context: { slot: 5 }, value: { slot: 5, block: .result, err: null } } } }'
		echo '{"jsonrpc":"2.0","result":true,"id":2}'
	} >capture
	same_verdicts "a capture" capture
	sed '1s/^/Connected (press CTRL+C to quit)\n> /; 2,$s/^/< /' capture | same_verdicts wscat
	sed '1i # a remark' capture | same_verdicts comment
	jq -Rn '{ log: { frames: [inputs | { opcode: 1, data: . }] } }' capture | same_verdicts HAR
}

# Each of these stands beside a good block, in a wrapper.
nothing_is_passed_over() {
	local status member

	accel gen --transactions 2 | oracle to_block base64 >block
	oracle craft signing=bad >bad
	while read -r status member; do
		jq --arg bad "$(<bad)" "{ block: ., saved: 1700000000, note: \"ok\", next: null } + $member" \
			block | run "$status" verify --json -
		expect_json 2 .valid
	done <<-'END'
		0 {}
		0 { more: { pages: [1, 2], tags: ["a"] } }
		1 { tx: { result: { transaction: [$bad, "base64"] } } }
		1 { tx: $bad }
		1 { meta: { deep: [{ deeper: $bad }] } }
		1 { rewards: [$bad] }
		1 { frame: ({ transaction: $bad } | tojson) }
		2 { log: ("sent " + $bad) }
		2 { tx: $bad[4:] }
		2 { "17": null }
		2 { "17": { unknown: 1 } }
		2 { other: { result: null } }
		2 { other: { error: { code: -32007, message: "skipped" } } }
		2 { other: { blockhash: "1", parentSlot: 1 } }
		2 { other: { publicKey: "1", signature: "1", message: "hi" } }
		0 { code: 0, message: "success", errors: [] }
		2 { code: 500, message: "partial" }
		2 { errors: [{ message: "timeout" }] }
		2 { signatures: ["1"] }
		2 { list: [null, { transactions: [] }] }
		2 { list: [{ transactions: [] }, "what"] }
		1 { seen: { ($bad): true } }
		2 { folded: ([$bad | scan(".{1,76}")] | join("\n")) }
		2 { url_safe: ([$bad | scan(".{1,50}")] | join("-")) }
		2 { dump: ("0a " * 200) }
		2 { java: [range(200) - 100] }
		2 { quoted: [range(200) | tostring] }
		0 { counts: [range(200) * 9] }
		2 { data: [$bad[:100], "base64"] }
		2 { body: "{\"jsonrpc\":\"2.0\",\"err" }
		2 { body: "got {'error': {'code': -32007}}" }
		2 { body: ({ error: "late" } | tojson | tojson) }
		0 { url: "https://example.org:8899/result:1" }
		2 { other: { jsonrpc: "2.0", id: 4 } }
		2 { other: { jsonrpc: "2.0", id: 4, error: {} } }
		2 { other: { Err: "timeout" } }
		2 { other: { recentBlockhash: "1", instructions: [] } }
		2 { response: null }
		2 { txs: ["1" * 64] }
		0 { txs: 2, results: [] }
	END
	jq --arg bad "$(<bad)" '.result.transactions[0].meta = { retry: $bad }' block | run 1 verify -
	jq '.result.transactions[0] += { status: { Err: 1 }, tx: "an id" }' block | run 0 verify -
	printf '%s\r# a remark\r{"tx": "%s"}\r' "$(jq -c . block)" "$(<bad)" | run 1 verify -
	{ cat block && printf '\n#N/A\n'; } | run 2 verify -
	sed "s|\"result\"|\"transaction\": \"$(<bad)\", \"transaction\"|" block | run 1 verify -
}

only_what_a_node_wrote_is_left_in_meta() {
	local status filter

	accel gen --transactions 1 | oracle to_replies base64 >reply
	oracle craft signing=bad >bad
	while read -r status filter; do
		jq --arg bad "$(<bad)" ".result.meta |= ($filter)" reply | run "$status" verify --json -
		expect_json "[1,$((status == 1))]" '[.valid, .invalid]'
	done <<-'END'
		1 .transaction = [$bad, "base64"]
		1 .retries = [{ sent: $bad }]
		1 .logMessages += [$bad]
		1 .innerInstructions = [{ transaction: [$bad, "base64"] }]
		2 .retry = $bad[4:]
		2 .error = { code: -32007, message: "skipped" }
		2 . + { code: 429, message: "slow down" }
		2 .retry = { result: null }
		2 .result = null
		0 .logMessages += ["Program data: " + $bad, "Program log: {\"error\": 1}"]
		0 .innerInstructions = [{ instructions: [{ data: $bad, stackHeight: null }] }]
		0 .innerInstructions = [{ instructions: [{ parsed: $bad }, { parsed: { info: { bytes: $bad } } }] }]
		0 .returnData = { data: [$bad, "base64"] }
		0 .err = { InstructionError: [0, { Custom: 1 }] } | .status = { Err: .err }
		0 . + { future: null, signature: "1", flag: true, totals: [1, { a: null }], error: null }
	END
}

a_failed_fetch_beside_a_reply_is_an_error() {
	local status filter

	accel gen --transactions 2 >lines
	oracle to_ids <lines >ids
	head -n 1 lines | oracle to_replies base64 >reply
	head -n 1 lines | oracle to_block base64 >block
	while read -r status filter; do
		jq --arg own "$(head -n 1 ids)" --arg other "$(tail -n 1 ids)" \
			--argjson block "$(<block)" "$filter" reply | run "$status" verify --json -
		expect_json 1 .valid
	done <<-'END'
		2 { a: ., b: null }
		2 { b: null, a: $block }
		2 { block: $block, b: null }
		0 { transactions: $block.result.transactions, nextPageToken: null, next_page_token: null }
		2 { a: ., b: [null] }
		2 { a: ., b: $other }
		2 { a: $block, missing: [$other] }
		2 . + { b: $other }
		2 . + { b: null }
		2 { transactions: $block.result.transactions, b: null }
		2 { value: ., b: null }
		2 { a: ., value: null }
		2 { a: { data: . }, b: { data: null } }
		0 . + { id: null, error: null, warning: null }
		0 { transactions: $block.result.transactions, blockTime: null, next: null }
		0 { a: ., b: { page: 2, cursor: null } }
		0 { a: ., b: $own }
		0 { a: ., at: 1700000000, b: "mainnet", label: null, timestamp: null, before: $other }
		0 { tx: .result.transaction[0], payer: null, txid: $own }
		0 { filters: [], block: $block.result, account: null }
		0 $block | .result += { blockTime: null, numRewardPartitions: null }
		2 { a: ., blockhash: "2", parentSlot: 1 }
		2 { a: $block, blockhash: "2", previousBlockhash: "1", transactions: 5 }
		2 . + { blockhash: "2", parentSlot: 1 }
		0 { a: ($block | .result.blockhash = "2"), blockhash: "2", parentSlot: 1 }
		2 ., { id: 1, method: "sendTransaction", params: [] }
		2 ., { id: 1, method: "simulateTransaction", params: null }
		2 ., { id: 1, method: "sendTransaction" }
		2 ., { id: 1, method: "sendBundle", params: [[]] }
		2 { a: ., method: "sendTransaction", params: {} }
		0 ., { id: 1, method: "getSlot", params: [] }
	END
}

a_guess_is_never_a_verdict() {
	accel gen --transactions 1 | base64 -w0 | refused 'encoded twice' verify -
	oracle craft version=1 fee=$((2 ** 53 + 1)) | oracle to_replies json >reply
	run 0 verify reply
	sed 's/9007199254740993/9007199254740992/' reply | refused 'rounded.*base64' verify -
	sed 's/9007199254740993/"9007199254740992"/' reply | run 1 verify -
	jq 'del(.result.transaction.message.transactionConfig)' reply | refused 'no transactionConfig' verify -
	oracle craft signing=bad | oracle to_replies json >reply
	run 1 verify reply
	jq '.result.transaction.message.future = 1' reply | refused 'does not know' verify -
	for version in legacy 0; do
		for signing in ok bad; do
			oracle craft version=$version signing=$signing
		done
	done | oracle to_replies json |
		jq '.result.transaction | .message.addressTableLookups = []' | run 1 verify --each -
	expect_verdicts 'ok bad ok bad'
}

a_message_stripped_of_its_version_is_never_wrongly_bad() {
	local strip='del(.result | .version, (.transaction.message | .addressTableLookups, .transactionConfig))'

	for settings in version=legacy version=0 version=1 'version=1 fee=5' signing=bad signing=ok,bad \
		signing=zero; do
		# shellcheck disable=SC2086 # a list of settings
		oracle craft $settings
	done | oracle to_replies json | jq "$strip" | run 2 verify --each -
	expect_verdicts 'ok ok ok unchecked unchecked bad bad'
	accel gen --transactions 100 | oracle to_replies json | jq "$strip" |
		refused 'cannot be known, as it has no version' verify --json -
	expect_json 0 .invalid
}

# The cutter looks at 64 bytes at a time, and a batch ends anywhere.
strings_and_batches_end_anywhere() {
	accel gen --transactions 1 | oracle to_replies base64 | jq -c 'range(3000) as $i |
		.result.meta.logMessages = ["]" * ($i % 67) + "\\" * ($i % 5) + "\"", "x" * 900]' >replies
	run 0 verify --json replies
	expect_json 3000 .valid
	jq --slurp '{ transactions: map(.result), rewards: [1] } | ., ., { error: "late" }' replies >blocks
	refused "line $(($(wc -l <blocks) - 2)): RPC error: late" verify --json blocks
	expect_json 6000 .valid
}

tap_test every_encoding_and_wrapping
tap_test untidy_replies_change_nothing
tap_test names_the_transaction
tap_test a_message_that_cannot_be_rebuilt_is_unchecked
tap_test replies_without_transactions_name_the_cause
tap_test a_label_among_transactions_is_unchecked
tap_test json_parsed_is_refused_once
tap_test an_error_among_replies_fails_the_whole
tap_test no_cut_off_reply_passes
tap_test memory_does_not_follow_the_size_of_a_block
tap_test grpc_and_javascript_forms
tap_test requests_and_captures
tap_test nothing_is_passed_over
tap_test only_what_a_node_wrote_is_left_in_meta
tap_test a_failed_fetch_beside_a_reply_is_an_error
tap_test a_guess_is_never_a_verdict
tap_test a_message_stripped_of_its_version_is_never_wrongly_bad
tap_test strings_and_batches_end_anywhere
tap_done
