#!/bin/bash
# SPDX-License-Identifier: MIT
# accel audit on a folder as Old Faithful publishes it.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# Leaves 7/, with a CAR, its .cid file and 14 files to be left out.
download() {
	mkdir 7 gsfa.indexdir
	make_history 7/epoch-7.car
	ledger root <7/epoch-7.car >7/epoch-7.cid
	sha256sum 7/epoch-7.car | tee 7/epoch-7.sha256 >7/epoch-7.b3sum
	seq 3024000 3030000 >7/7.slots.txt
	printf 'epoch: 7\nepoch_cid: %s\n' "$(<7/epoch-7.cid)" >7/7.recap.yaml
	printf '\e[32mSuccessfully checked PoH\e[0m\r\n' >7/poh-check.log
	: >7/tx-metadata-check.log
	printf 'compiszd\1\0\0\0' >7/epoch-7-bafy-mainnet-slot-to-cid.index
	printf 'rdcecidx\0\0\0\0' >7/epoch-7-bafy-mainnet-sig-to-cid.index
	printf '\x10\0\0\0buckette\2' >7/epoch-7-bafy-mainnet-sig-exists.index
	printf 'blocktimeindex\0\0' >7/epoch-7-bafy-mainnet-slot-to-blocktime.index
	python3 -c '
import struct, sys
sys.stdout.buffer.write(struct.pack("<QIQIQI", 59, 900, 0, 0, 959, 70))' >7/epoch-7-slot-ranges.raw
	printf 'gsfamnfs\5\0' >gsfa.indexdir/manifest
	printf 'compiszd\1\0' >gsfa.indexdir/pubkey-to-offset-and-size.index
	{ printf '\x81\1' && zstd <<<offsets; } >gsfa.indexdir/linked-log
	tar -c gsfa.indexdir | zstd >7/epoch-7-gsfa.index.tar.zstd
}

side_files_are_left_out_and_named() {
	download
	audit 0 7
	expect_json '[14,14,1]' '[(.notes | map(select(.kind == "left_out").file) | unique | length),
		.counts["side files left out"], .counts["roots as their .cid files state"]]'
	mv out report
	run 0 audit --merge "${ends[@]}" report
	expect_match '7.slots.txt: note: left out' out
	run 0 audit "${ends[@]}" 7/*
	expect_match '14 side files left out' out
	tar -czf 7.tgz 7
	audit 0 7.tgz
	run 2 audit --json 7/7.slots.txt 7/*.index
	expect_json unproved .verdict
}

a_name_alone_leaves_nothing_out() {
	local name content

	download
	accel gen --transactions 1 >line
	oracle to_replies json <line >reply
	oracle to_byte_lists <line >list
	oracle to_chain 1:1 <line >entries
	{ cat 7/7.slots.txt && cat line; } >late
	for name in a.cid a.sha256 a.slots.txt a.index linked-log slot-ranges.raw; do
		for content in line reply list entries late; do
			cp $content $name
			accel audit --json "${ends[@]}" 7/epoch-7.car $name >out 2>err && fail "$content as $name"
			expect_json '[]' '.notes | map(select(.kind == "left_out"))'
		done
		cp 7/epoch-7.car $name
		audit 0 $name
	done
	cp 7/7.slots.txt 7/notes.txt
	audit 2 7
	expect_json 7/notes.txt '.errors[].file'
	rm 7/notes.txt
	cp line gsfa.indexdir
	tar -c gsfa.indexdir | zstd >7/epoch-7-gsfa.index.tar.zstd
	audit 2 7
}

a_cid_file_is_compared_with_its_car() {
	download
	accel gen --format car --hashes-per-tick 8 --slots 1 2>/dev/null | ledger root >other
	sed -i 's/^/\xef\xbb\xbf/; s/$/\r/' 7/epoch-7.cid
	audit 0 7
	cp other 7/epoch-70.cid
	audit 2 7
	expect_json '[["gap","7/epoch-70.cid"]]' '.doubts | map([.kind, .file])'
	cp 7/epoch-7.sha256 7/epoch-70.car.sha256
	audit 2 7
	cp 7/epoch-7.cid 7/epoch-70.cid
	audit 2 7
	cat other >>7/epoch-70.cid
	refused 'epoch-70.cid: has more than one CID' audit 7
	rm 7/epoch-70.*
	mv 7/epoch-7.car 7/renamed.car
	audit 0 7
	mv 7/renamed.car 7/epoch-7.car
	cp other 7/epoch-7.car.cid
	audit 1 7
	mv 7/epoch-7.car.cid 7/epoch-7.cid
	audit 1 7
	expect_equal cid "$(kinds failures)"
	mv 7/epoch-7.car 7/epoch-7-1.car
	audit 0 7
	expect_json 15 '.counts["side files left out"]'
	echo 'Not Found' >7/epoch-7.cid
	refused 'epoch-7.cid: does not start with a CID' audit 7
}

tap_test side_files_are_left_out_and_named
tap_test a_name_alone_leaves_nothing_out
tap_test a_cid_file_is_compared_with_its_car
tap_done
