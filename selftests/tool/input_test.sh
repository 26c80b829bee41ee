#!/bin/bash
# SPDX-License-Identifier: MIT
# Folders, compressed files, archives and slow pipes.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# Leaves the sample's lines in folder/, in files whose order as text is not that of their numbers.
pieces() {
	spoiled_sample 60
	mkdir -p folder/10
	sed -n 1,20p lines >folder/2.b64
	sed -n 21,40p lines | oracle to_block json >folder/9.json
	sed -n 41,60p lines | gzip >folder/10/1.gz
}

compressed_files() {
	spoiled_sample
	for compress in gzip zstd pzstd xz bzip2 lz4; do
		$compress -c <lines >packed
		same_verdicts $compress packed
		dd bs=100 status=none <packed | same_verdicts "$compress from a pipe"
		{ head -n 70 lines | $compress -c && tail -n +71 lines | $compress -c; } |
			same_verdicts "$compress twice"
	done
}

damaged_compressed_files_are_errors() {
	local size

	accel gen --transactions 1000 >lines
	for compress in gzip zstd xz bzip2 lz4; do
		$compress -c <lines >packed
		size=$(wc -c <packed)
		for length in 12 $((size / 2)) $((size - 1)); do
			head -c $length packed | refused "cannot be unpacked as $compress" verify --json -
			expect_json 0 .invalid
		done
		cat packed lines | refused "$compress" verify -
		$compress -c </dev/null | run 2 verify -
	done
}

# The damage makes a comment of a line, so what is left is valid.
gzip_checksum_is_tested() {
	accel gen --transactions 1000 | python3 -c '
import gzip, sys
sys.stdout.buffer.write(gzip.compress(sys.stdin.buffer.read(), compresslevel=0))' >packed
	{ cat packed && head -c 512 /dev/zero; } | run 0 verify -
	printf '#' | dd of=packed bs=1 seek=15 conv=notrunc status=none
	refused 'gzip: it is damaged' verify packed
}

joined_zip_files_are_errors() {
	sample 3
	zip -q good.zip clean
	zip -q bad.zip mixed
	zip -qz good.zip <<<'a comment'
	run 0 verify good.zip
	for other in bad.zip mixed; do
		cat good.zip $other >joined
		refused 'not one whole zip' verify joined
		dd bs=999 status=none <joined | refused 'not one whole zip' verify -
	done
	head -c -30 good.zip | refused 'not one whole zip' verify -
}

folders_are_read_in_version_order() {
	pieces
	printf '\0\0\0\1Bud1' >folder/.DS_Store
	same_verdicts folder folder
	run 1 verify --json folder
	expect_json '["folder/10/1.gz","folder/2.b64","folder/9.json"]' '.failures | map(.file) | unique'
}

nothing_in_a_folder_is_passed_over() {
	pieces
	echo notes >folder/.hidden
	ln -s nowhere folder/broken
	ln -s .. folder/10/loop
	mkfifo folder/pipe
	run 2 verify --json folder
	expect_json '[60,["folder/.hidden","folder/10/loop","folder/broken","folder/pipe"]]' \
		'[.records - .unchecked, (.errors | map(.file))]'
	mkdir -p ledger/rocksdb
	touch ledger/rocksdb/CURRENT
	refused 'RocksDB.*agave-ledger-tool' verify ledger
}

archives() {
	local files=(folder/2.b64 folder/9.json folder/10/1.gz)

	pieces
	mkdir __MACOSX
	printf '\0\5\26\7\0\2\0\0' >__MACOSX/._2.b64
	zip -q a.zip folder "${files[@]}" __MACOSX/._2.b64
	tar -cf a.tar "${files[@]}"
	tar -czf a.tgz a.zip
	ar rc a.ar "${files[@]}"
	{ tar -c "${files[0]}" && tar -c "${files[@]:1}"; } >joined.tar
	for archive in a.* joined.tar; do
		same_verdicts "$archive" "$archive"
		dd bs=999 status=none <"$archive" | same_verdicts "$archive from a pipe"
		head -c 5000 "$archive" | run 2 verify -
	done
	run 1 verify --json a.tgz
	expect_json a.tgz:a.zip:folder/2.b64 '.failures[0].file'
}

archives_that_cannot_be_read() {
	sample 3
	zip -q -P secret locked.zip clean
	refused 'locked.zip:clean: cannot be unpacked' verify locked.zip
	ln -s clean link
	tar -cf links.tar clean link
	refused 'links.tar:link: is a link' verify links.tar
	cp clean other
	tar -cf two.tar clean other
	zip -q two.zip clean other
	head -c $((($(wc -c <clean) + 1023) / 512 * 512)) two.tar | refused 'is cut off' verify -
	head -c "$(grep -obUaP 'PK\x03\x04' two.zip | tail -n 1 | cut -d : -f 1)" two.zip >cut.zip
	refused 'cannot be unpacked' verify cut.zip
	cp clean 0
	for i in $(seq 7); do tar -cf "$i" $((i - 1)); done
	run 0 verify 6
	refused 'packed more than 6 times' verify 7
}

poh_reads_the_same_inputs() {
	mkdir folder
	accel gen --transactions 5 | oracle to_chain 3:2 4:0 2:3 1:0 >chain
	oracle cut 1 2 <chain | zstd >folder/9
	oracle cut 3 4 <chain | xz >folder/10
	run 0 poh --json --start 11111111111111111111111111111111 folder
	expect_json 4 .links
	run 0 poh --after folder/9 folder/10
}

# answers COUNT FILE ARGUMENT...: gives FILE but for its last $HELD bytes, and awaits COUNT lines.
answers() {
	mkfifo requests replies
	accel "${@:3}" requests >replies 2>err &
	exec 3<replies 4>requests
	head -c "-${HELD:-40}" "$2" >&4
	for _ in $(seq "$1"); do
		read -r <&3
	done
	tail -c "${HELD:-40}" "$2" >&4
	exec 4>&-
	expect_equal 1 "$(wc -l <&3)"
	wait $!
	rm requests replies
}

a_slow_pipe_is_answered_in_mid_record() {
	accel gen --transactions 30 >lines
	oracle to_replies base64 <lines >replies.json
	oracle to_block base64 <lines | jq -c '.result.transactions | { transactions: . }' >block
	oracle to_chain 1:30 <lines >entries
	sed 's/^/1,/; 1i slot,tx' lines >table
	for file in lines replies.json block entries table; do
		answers 29 $file verify --each
	done
	head -n 2 lines >two
	answers 1 two verify --each
}

# Ends at a flush, with the stream still open.
flushed_gzip() {
	python3 -c '
import sys, zlib
packer = zlib.compressobj(wbits=31)
sys.stdout.buffer.write(packer.compress(sys.stdin.buffer.read()) + packer.flush(zlib.Z_SYNC_FLUSH))
open("rest", "wb").write(packer.compress(open("last", "rb").read()) + packer.flush())'
}

# Stored blocks, in a frame with no size or checksum.
flushed_zstd() {
	python3 -c '
import sys
def block(data, last):
    return (len(data) << 3 | last).to_bytes(3, "little") + data
sys.stdout.buffer.write(b"\x28\xb5\x2f\xfd\0\x58" + block(sys.stdin.buffer.read(), 0))
open("rest", "wb").write(block(open("last", "rb").read(), 1))'
}

whole_frames() {
	"$1" -c
	"$1" -c <last >rest
}

# The pause comes at the flush, or after a few more bytes that complete nothing.
a_slow_compressed_pipe_is_answered() {
	local count compress

	accel gen --transactions 31 >lines
	tail -n 1 lines >last
	for count in 1 30; do
		for compress in flushed_gzip flushed_zstd 'whole_frames gzip' 'whole_frames zstd'; do
			head -n $count lines | $compress >first
			cat first rest >packed
			for extra in 0 2; do
				HELD=$(($(wc -c <rest) - extra)) answers $count packed verify --each
			done
		done
	done
	# Each of the ticks after the transaction asks again whether the pipe has more.
	# shellcheck disable=SC2046 # a list of entries
	head -n 1 lines | oracle to_chain 1:1 $(printf '1:0 %.0s' {1..50}) >entries
	tail -n 1 lines | oracle to_chain 1:1 >last
	{ flushed_zstd <entries && cat rest; } >packed
	HELD=$(wc -c <rest) answers 1 packed verify --each
}

small_files_load_no_library_that_they_do_not_need() {
	sample 1
	LD_DEBUG=files accel verify clean 2>loaded
	expect_match libjansson loaded
	expect_equal '' "$(grep -E 'libcurl|libarchive|libzstd' loaded)"
}

tap_test compressed_files
tap_test damaged_compressed_files_are_errors
tap_test gzip_checksum_is_tested
tap_test joined_zip_files_are_errors
tap_test folders_are_read_in_version_order
tap_test nothing_in_a_folder_is_passed_over
tap_test archives
tap_test archives_that_cannot_be_read
tap_test poh_reads_the_same_inputs
tap_test a_slow_pipe_is_answered_in_mid_record
tap_test a_slow_compressed_pipe_is_answered
tap_test small_files_load_no_library_that_they_do_not_need
tap_done
