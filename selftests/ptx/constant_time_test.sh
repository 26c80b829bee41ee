#!/bin/bash
# SPDX-License-Identifier: MIT
# Proves that no branch, address or division in the signing kernels' PTX depends on a secret, and
# tests the proof on kernels that are known to be clean or to leak.
. "$(dirname "$0")/../tap.sh"
. "$ACCEL_SOURCE/selftests/ptx/helpers.sh"

sign=$ACCEL_BUILD/ptx/sign.ptx
[ -f "$sign" ] || tap_skip_all "no nvcc"

# Checks with the memory behind these members of struct sign_args as the secrets.
check_signing() {
	local member options=()

	for member in batch.keys scratch; do
		"${CC:-cc}" -I"$ACCEL_SOURCE" -include stdio.h -include stddef.h -include kernels/cuda/launch.h -x c -o offset - \
			<<<"int main(void) { printf(\"%zu\", offsetof(struct sign_args, $member)); }"
		options+=(--secret "*0+$(./offset)")
	done
	accel_ptx "${options[@]}" "$1"
}

signing_is_constant_time() {
	check_signing "$sign" >report || fail "$(cat report)"
}

# planted CLASS SED_COMMAND: edits a copy of kernels/sign.h, and compiles the kernels with that.
planted() {
	mkdir kernels
	sed -E "$2" "$ACCEL_SOURCE/kernels/sign.h" >kernels/sign.h
	! cmp -s kernels/sign.h "$ACCEL_SOURCE/kernels/sign.h" || fail "the edit no longer applies"
	nvcc -I. -I"$ACCEL_SOURCE" -I"$ACCEL_BUILD/gen" -ptx -o leaky.ptx "$ACCEL_SOURCE/kernels/cuda/sign.cu"
	expect_status 1 check_signing leaky.ptx >report
	expect_match "\[$1\]" report
}

# verdicts_are_as_marked FILE OPTION...: compares each kernel's secret- classes with its comment.
verdicts_are_as_marked() {
	local source=$ACCEL_SOURCE/selftests/ptx/$1

	sed -nE 's,^(KERNEL\(|\.entry )(\w+).*//!,\2,p' "$source" >expected
	expect_status 1 accel_ptx --json --secret '*0' "${@:2}" "$source" >report
	jq -r '.bugs as $bugs | .kernels[] as $kernel | [$kernel] +
		([$bugs[] | select(.kernel == $kernel) | .class | scan("^secret-(.*)")[0]] | unique) | join(" ")' report >found
	diff expected found
}

a_buffer_behind_a_variable_is_followed_between_kernels() {
	cat >buffer.cu <<-'END'
		__device__ int *schedule;
		__global__ void look_up(int *table) { *table = table[schedule[3]]; }
		__global__ void expand(const int *key) { schedule[threadIdx.x] = *key; }
	END
	expect_status 1 accel_ptx --secret '*expand:0' buffer.cu >report
	expect_match 'buffer.cu:2: .*\[secret-address\]' report
	cat >alias.cu <<-'END'
		__device__ int words[8], *alias = words;
		__global__ void look_up(int *table, size_t i) { *table = table[alias[i]]; }
		__global__ void expand(const int *key) { words[1] = *key; }
	END
	expect_status 1 accel_ptx --secret '*expand:0' alias.cu >report
	expect_match 'alias.cu:2: .*\[secret-address\]' report
}

a_path_leads_through_the_matrix_descriptor() {
	verdicts_are_as_marked secret_spaces.ptx
	expect_equal 'ld.global st.shared tcgen05.cp tcgen05.ld' "$(jq -r '[.bugs[] |
		select(.kernel == "copied_to_tensor_memory") | .path[]?.instruction | scan("^\\w+\\.\\w+")] | join(" ")' report)"
}

# Bounds take a pass over the kernel for each call in a row, which is more than is allowed here.
a_leak_is_found_without_bounds() {
	{
		printf '.version 7.8\n.target sm_80\n.address_size 64\n'
		printf '.func f%d() { ret; }\n' {1..4000}
		echo '.entry k(.param .u32 key) { .reg .b32 %r; ld.param.u32 %r, [key];'
		printf 'call f%d;\n' {1..4000}
		echo 'div.u32 %r, 1, %r; }'
	} >calls.ptx
	expect_status 1 accel_ptx --json --secret key calls.ptx >report
	expect_equal '8005 warning secret-division' "$(findings <report)"
}

tap_test "fields are told apart" verdicts_are_as_marked secrets.cu --assume assumed:1=0..16 \
	--assume assumed_one_over:1=0..17
tap_test "pointers are followed" verdicts_are_as_marked secret_pointers.cu
tap_test "variables are followed between kernels" verdicts_are_as_marked secret_variables.cu
tap_test a_buffer_behind_a_variable_is_followed_between_kernels
tap_test a_path_leads_through_the_matrix_descriptor
tap_test a_leak_is_found_without_bounds
tap_test "no leak in random kernels is missed" python3 "$ACCEL_SOURCE/selftests/ptx/random_leaks.py" \
	"$ACCEL_BUILD/bin/accel"
tap_test signing_is_constant_time
tap_test "a look-up at a secret index fails" planted secret-address \
	's/(SECRET_ROW_ENTRIES \+) i\]/\1 digit.magnitude]/'
tap_test "a scan that stops at a secret index fails" planted secret-branch \
	's/i <= SECRET_ROW_ENTRIES/i <= digit.magnitude/'
tap_done
