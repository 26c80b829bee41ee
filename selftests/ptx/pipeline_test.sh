#!/bin/bash
# SPDX-License-Identifier: MIT
# Drops or weakens each labelled wait and barrier of corpus/pipelines.cu, one kernel at a time. The
# rates are in the log, and docs/ptx.md quotes them.
. "$(dirname "$0")/../tap.sh"
. "$ACCEL_SOURCE/selftests/ptx/helpers.sh"
shopt -s nullglob

files=("$ACCEL_BUILD"/ptx-corpus/pipelines.*.ptx)
((${#files[@]})) || tap_skip_all "no nvcc"

# Writes each kernel to NAME.kernel, with the module's head. The first file to have a kernel wins.
split_kernels() {
	awk 'FNR == 1 { head = ""; out = ""; in_head = 1 }
		/\.entry / {
			in_head = 0; name = $0; sub(/.*\.entry /, "", name); sub(/\(.*/, "", name)
			out = seen[name]++ ? "" : name ".kernel"
			if (out) printf "%s", head >out
		}
		in_head { head = head $0 "\n" }
		out { print >out }' "${files[@]}"
}

# count_found KIND SITE_REGEX SED_COMMAND: edits all copies of one labelled line at a time.
count_found() {
	local kernel label status
	found=0 tried=0

	split_kernels
	for kernel in *.kernel; do
		while read -r label; do
			status=0
			sed -E "\\,$label\$,$3" "$kernel" | accel_ptx - >report || status=$?
			tried=$((tried + 1))
			if ((status == 1)) && grep -qE '\[(async-race|shared-race|deadlock)\]$' report; then
				found=$((found + 1))
			elif [ "$1" = needed ]; then
				echo "# missed, with status $status: $kernel $label" >&3
			fi
		done < <(grep -E "$2" "$kernel" | grep -oE "// $1 [0-9]+\$" | sort -u)
	done
	echo "# found $found of $tried" >&3
}

# finds LEAST_PERCENT SITE_REGEX SED_COMMAND
finds() {
	count_found needed "$2" "$3"
	((tried && 100 * found >= $1 * tried))
}

spare_ones_can_go() {
	count_found spare . d
	((tried && !found))
}

the_kernels_pass() {
	for file in "${files[@]}"; do
		accel_ptx --json "$file" >report || fail "$(accel_ptx "$file")"
		jq -e '[.coverage[].shared_accesses] | (map(.analysed) | add) > 0.9 * (map(.total) | add)' report
	done
}

the_kernels_are_real_ptx() {
	for file in "${files[@]}"; do
		ptxas -O0 -arch="$(awk '$1 == ".target" { print $2 }' "$file")" -o /dev/null "$file"
	done
}

exec 3>&1
tap_test the_kernels_are_real_ptx
tap_test the_kernels_pass
tap_test "drop a wait, arrival, commit or barrier" finds 95 . d
tap_test "wait for one group too few" finds 95 'wait_group.* [0-9];' 's/ ([0-9]);/ \1+1;/'
tap_test "wait for the wrong phase" finds 95 try_wait 's/(mbarrier.*\]), ([^;]*);/.reg .b32 q; xor.b32 q, \2, 1; \1, q;/'
tap_test spare_ones_can_go
tap_done
