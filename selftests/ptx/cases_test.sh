#!/bin/bash
# SPDX-License-Identifier: MIT
# Each file in cases/ holds planted defects and, in its comments, their mended twins:
#   //! SEVERITY CLASS   found on this line as the file stands, and not in the twin
#   //= SEVERITY CLASS   found in both
#   //-                  the twin does not have this line
#   //+ TEXT             only the twin has this text
# Nothing else may be found, apart from notes on what was not analysed or checked.
. "$(dirname "$0")/../tap.sh"
. "$ACCEL_SOURCE/selftests/ptx/helpers.sh"

cases=$ACCEL_SOURCE/selftests/ptx/cases

mend() {
	sed 's,.*//-$,,; s,//+,,; s,//!.*,,' "$1"
}

matches_its_marks() {
	local options status=0

	read -ra options <<<"$(sed -n 's,^// options:,,p' "$1")"
	grep -noE '//[!=] [a-z]+ [a-z-]+' "$1" | sed 's,://[!=],,' | sort >expected
	! grep -qE 'error|warning' expected || status=1
	# In the text as it stands, a bug may keep the rest of a kernel from being checked.
	[ "$1" = twin.ptx ] || options+=(--allow-unchecked)
	expect_status $status accel_ptx --json "${options[@]}" "$1" >report
	findings <report | diff expected -
}

planted() {
	expect_match "//! [a-z]+ $1" "$cases/$1.ptx"
	matches_its_marks "$cases/$1.ptx"
}

mended() {
	mend "$cases/$1.ptx" >twin.ptx
	matches_its_marks twin.ptx
}

twins_are_real_ptx() {
	need ptxas
	for file in "$cases"/*.ptx; do
		mend "$file" >"${file##*/}"
		ptxas -arch=sm_80 -O0 -c "${file##*/}"
	done
}

# Our grammar and operand rules must not be stricter than the assembler's.
ptxas_rejects_each_line_too() {
	local line

	need ptxas
	while IFS=: read -r line _; do
		sed "${line}s,//-\$,," "$cases/$1.ptx" | mend - >one.ptx
		! ptxas -arch=sm_80 -O0 -c one.ptx || fail "ptxas accepts line $line"
	done < <(grep -n '//! error.*//-$' "$cases/$1.ptx")
}

for file in "$cases"/*.ptx; do
	class=$(basename "$file" .ptx)
	tap_test "$class: planted" planted "$class"
	tap_test "$class: mended" mended "$class"
done
tap_test twins_are_real_ptx
for class in syntax undeclared operand-type; do
	tap_test "$class: ptxas agrees" ptxas_rejects_each_line_too "$class"
done
tap_done
