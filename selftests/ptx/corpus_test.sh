#!/bin/bash
# SPDX-License-Identifier: MIT
# Compiler output: correct code draws no error or warning, and defects are traced to their source.
. "$(dirname "$0")/../tap.sh"
. "$ACCEL_SOURCE/selftests/ptx/helpers.sh"
shopt -s extglob nullglob

# A clean report must not come from having read nothing, or understood nothing.
is_clean() {
	accel_ptx --json "${@:2}" "$1" >report || fail "$(accel_ptx "$1" | grep -A2 -E ': (error|warning):')"
	expect_equal "$(grep -cE '^\s*(\.visible |\.weak )?\.entry ' "$1") $(wc -l <"$1") 0" \
		"$(jq -r '[(.kernels | length), .lines,
			([.bugs[] | select(.class == "unknown-instruction")] | length)] | join(" ")' report)"
}

# check_all DESCRIPTION FILE...
check_all() {
	(($# > 1)) || tap_test "$1" skip "not built: there is no compiler for it"
	for file in "${@:2}"; do
		case $file in
		# Some of this code passes addresses on the stack, and tiles of several warps spin on atomics.
		*/ptx-corpus/@(*.debug|*.clang?|groups.*).ptx) options=(--allow-unchecked) ;;
		*) options=() ;;
		esac
		tap_test "${file#"$ACCEL_BUILD"/}" is_clean "$file" "${options[@]}"
	done
}

defects_lead_to_their_cuda_lines() {
	local source=$ACCEL_SOURCE/selftests/ptx/planted.cu

	need nvcc
	nvcc -ptx -lineinfo "$@" -o planted.ptx "$source"
	expect_status 1 accel_ptx --json planted.ptx >report
	grep -noE '//! [a-z-]+' "$source" | sed 's,://!,,' | sort >expected
	jq -r '.bugs[] | select(.severity != "note") | "\((.inlined_at // .cuda).line) \(.class)"' \
		report | sort -u | diff expected -
}

# matches_its_marks FILE [OPTION...]
matches_its_marks() {
	local source=$ACCEL_SOURCE/selftests/ptx/$1

	need nvcc
	expect_status 1 accel_ptx --json --arch sm_90 "${@:2}" "$source" >report
	sed -nE 's,^KERNEL (\S+\) )?(\w+).*//!,\2,p' "$source" >expected
	jq -r '.bugs as $bugs | .kernels[] as $kernel |
		[$kernel] + ([$bugs[] | select(.kernel == $kernel) | .class] | unique) | join(" ")' report |
		diff expected -
}

# Runs choose their paths at random, and an edit elsewhere in the file must not change how.
a_result_does_not_depend_on_layout() {
	need nvcc
	nvcc -ptx -arch=sm_90 -o all.ptx "$ACCEL_SOURCE/selftests/ptx/lengths.cu"
	for file in all.ptx "$ACCEL_BUILD/ptx-corpus/cub.sm90.ptx"; do
		accel_ptx --json - <"$file" | jq 'del(.bugs[].instruction)' >expected || true
		sed 's/^\t/   /; s/^\.address_size 64/& .global .u32 unrelated;/' "$file" >edited.ptx
		accel_ptx --json - <edited.ptx | jq 'del(.bugs[].instruction)' >actual || true
		expect_match '"analysed": [1-9]' actual
		diff expected actual
	done
}

# Small cases of faults in other projects, which lie beside the test data.
reported_cases_get_their_status() {
	local cases=${ACCEL_TEST_DATA-}/../cases/ptx options

	need nvcc
	[[ -n ${ACCEL_TEST_DATA-} && -d $cases ]] || skip "there are no cases beside ACCEL_TEST_DATA"
	for file in "$cases"/buggy-*; do
		expect_status 1 accel_ptx "$file"
	done
	for file in "$cases"/correct-*; do
		case $file in
		*-small-block-mask.cu) options=(--block small=16 --block big=256) ;;
		*-row-per-warp.cu) options=(--block 32x4 --assume 2%8) ;;
		*-secret-ctx.cu) options=(--secret '*0') ;;
		*) options=() ;;
		esac
		accel_ptx "${options[@]}" "$file"
	done
}

check_all "our kernels" "$ACCEL_BUILD"/ptx/*.ptx
check_all "nvcc's output" "$ACCEL_BUILD"/ptx-corpus/!(facts).{sm75,sm90,debug,rdc}.ptx
check_all "clang's output" "$ACCEL_BUILD"/ptx-corpus/*.clang?.ptx
tap_test defects_lead_to_their_cuda_lines
tap_test "each kernel gets its verdict" matches_its_marks verdicts.cu --block 128
tap_test "and so with no block size" matches_its_marks inferred.cu
tap_test "and for awkward lengths" matches_its_marks lengths.cu --block 128 \
	--assume whole_strides:1%128 --assume shift_in_place:1=1..8
tap_test a_result_does_not_depend_on_layout
tap_test reported_cases_get_their_status
tap_done
