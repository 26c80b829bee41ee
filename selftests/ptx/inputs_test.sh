#!/bin/bash
# SPDX-License-Identifier: MIT
# CUDA source and binaries as input, and options that name C++ kernels.
. "$(dirname "$0")/../tap.sh"
. "$ACCEL_SOURCE/selftests/ptx/helpers.sh"

# Some toolkits lack cuobjdump, so `make setup` installs NVIDIA's package of it.
for tool in "${ACCEL_PYTHON%/bin/*}"/lib/python*/site-packages/nvidia/*/bin/cuobjdump; do
	[ ! -x "$tool" ] || PATH=$PATH:${tool%/*}
done

facts=$ACCEL_BUILD/ptx-corpus/facts.sm90.ptx

write_source() {
	cat >race.cu <<-'END'
		__global__ void race(int *out)
		{
			__shared__ int slot;

			slot = threadIdx.x * FACTOR;
			__syncthreads();
			out[threadIdx.x] = slot;
		}
	END
}

cuda_source_is_compiled() {
	need nvcc
	write_source
	expect_status 1 accel_ptx --nvcc-option -DFACTOR=1 race.cu >out
	expect_match "race.cu:5: warning: .* of 'slot'" out
	expect_match 'in race\(int\*\)' out
	sed -i '5s,$, // accel-ptx: ignore shared-race,' race.cu
	accel_ptx --arch sm_90 --nvcc-option -DFACTOR=1 race.cu
	expect_status 2 accel_ptx race.cu 2>err
	expect_match 'race.cu: nvcc failed' err
	echo 'int answer() { return 42; }' >host.cu
	accel_ptx host.cu
}

a_missing_tool_is_named() {
	write_source
	NVCC=./none expect_status 2 accel_ptx race.cu 2>err
	expect_match 'cannot run ./none: No such file' err
	CUOBJDUMP=./none expect_status 2 accel_ptx "$ACCEL_BUILD/bin/accel" 2>err
	expect_match 'cannot run ./none: No such file' err
	mv race.cu "\$race.cu"
	expect_status 2 accel_ptx "\$race.cu" 2>err
	expect_match 'nvcc cannot be given' err
}

# So that the parsing is tested where the toolkit lacks cuobjdump.
a_listing_is_split_into_modules() {
	cat >cuobjdump <<-END
		#!/bin/sh
		for case in unreachable carry; do
			printf '\nmember lib.a:k.o:\n\nFatbin elf code:\n====\narch = sm_75\n'
			printf '\nFatbin ptx code:\n====\narch = sm_80\ncode version = [7,8]\n\n'
			cat "$ACCEL_SOURCE/selftests/ptx/cases/\$case.ptx"
		done
	END
	chmod +x cuobjdump
	echo '!<arch>' >lib.a
	CUOBJDUMP=./cuobjdump expect_status 1 accel_ptx --json lib.a >out
	expect_equal 'lib.a(1:sm_80) valid,lib.a(2:sm_80) invalid' "$(jq -r '"\(.file) \(.verdict)"' out | paste -sd,)"
	CUOBJDUMP=true expect_status 2 accel_ptx lib.a 2>err
	expect_match 'holds no PTX' err
}

binaries_are_read() {
	need nvcc
	need cuobjdump
	write_source
	printf '__global__ void hidden() {}\nint main() {}\n' >hidden.cu
	nvcc -DFACTOR=1 -gencode 'arch=compute_80,code=[sm_80,compute_80]' -gencode arch=compute_90,code=compute_90 \
		-Xfatbin -compress-all -fatbin race.cu
	nvcc -DFACTOR=1 -arch=sm_80 -lineinfo -Xcompiler -fPIC -c race.cu
	nvcc -gencode arch=compute_80,code=sm_80 -c hidden.cu
	"${CC:-cc}" -shared -o librace.so race.o
	ar rc librace.a race.o
	ar rcT thin.a race.o
	for file in race.o librace.so librace.a thin.a race.fatbin; do
		expect_status 1 accel_ptx $file >out
		expect_match "^$file\\(1:sm_80\\):.*\\[shared-race\\]" out
	done
	expect_match '^race.fatbin\(2:sm_90\): invalid' out
	expect_status 2 accel_ptx hidden.o 2>err
	expect_match 'holds no PTX' err

	# cuobjdump's PTX has no comments, but its line numbers still lead to those in the source.
	sed -i '5s,$, // accel-ptx: ignore shared-race,' race.cu
	accel_ptx librace.so

	nvcc -arch=sm_80 -o program race.o hidden.o
	ar rc librace.a hidden.o
	for file in program librace.a; do
		expect_status 2 accel_ptx $file 2>err
		expect_match '1 of its kernels, such as _Z6hiddenv, came only as machine code' err
		accel_ptx --allow-unchecked $file
	done
}

# cuobjdump would skip the second member of each, and succeed.
a_damaged_archive_is_refused() {
	printf '#!/bin/sh\nprintf "Fatbin ptx code:\\n\\n.version 7.8\\n.target sm_80\\n"\n' >cuobjdump
	chmod +x cuobjdump
	export CUOBJDUMP=./cuobjdump
	mkdir lib
	for name in first a_long_name_for_the_second; do
		"${CC:-cc}" -c -x c -o "lib/$name.o" - <<<"int $name;"
	done
	second=lib/$name.o
	ar rc whole.a lib/first.o "$second"
	ar rcT thin.a lib/first.o "$second"
	accel_ptx whole.a thin.a
	(cd lib && expect_status 2 accel_ptx ../thin.a) 2>err
	expect_match 'only from the folder that it is in' err
	size=$(stat -c %s "$second")
	head -c -2 whole.a >in_member.a
	head -c -$((size + 30)) whole.a >in_header.a
	head -c -$((size + 60)) whole.a >between_members.a
	truncate -s -2 "$second"
	ar rcS of_cut_object.a lib/first.o "$second"
	for file in in_member.a in_header.a between_members.a of_cut_object.a thin.a; do
		expect_status 2 accel_ptx --allow-unchecked $file 2>err
		expect_match "$file: .* cut short" err
	done
	ar rcS nested.a lib/first.o whole.a
	expect_status 2 accel_ptx nested.a 2>err
	expect_match 'no object file' err
	accel_ptx --allow-unchecked nested.a
}

a_secret_that_names_its_kernel_may_be_in_any_file() {
	local header='.version 7.8 .target sm_80 .address_size 64'

	echo "$header .entry good(.param .u32 key) { .reg .b32 %r; ld.param.u32 %r, [key]; }" >good.ptx
	echo "$header .entry other() { ret; }" >other.ptx
	accel_ptx --secret good:0 good.ptx other.ptx
	accel_ptx --secret good:0 other.ptx good.ptx
	expect_status 2 accel_ptx --secret good:0 --secret god:0 good.ptx other.ptx 2>err
	expect_match "the secret 'god:0' is not in any" err
	expect_status 2 accel_ptx --secret 0 good.ptx other.ptx 2>err
	expect_match "other.ptx: the secret '0' is not in any" err
}

# kernels_with_findings OPTION...
kernels_with_findings() {
	accel_ptx --json "$@" "$facts" >report || (($? == 1))
	jq -r '[.bugs[] | select(.severity != "note") | .function | sub("^void "; "") | sub("[(<].*"; "")] | unique | join(" ")' report
}

each_kernel_gets_its_own_facts() {
	local half=(--block app::half_warp=16) whole=(--assume app::whole_warps:1%32)

	[ -f "$facts" ] || skip "no nvcc"
	expect_equal 'app::half_warp app::whole_warps' "$(kernels_with_findings)"
	expect_equal app::whole_warps "$(kernels_with_findings "${half[@]}")"
	expect_equal app::half_warp "$(kernels_with_findings "${whole[@]}" --block 'app::half_warp<int>=16')"
	expect_equal '' "$(kernels_with_findings "${half[@]}" "${whole[@]}")"
	expect_equal '' "$(kernels_with_findings "${half[@]}" --assume app::whole_warps:1=1024..4096)"
	for gap in 127 128; do
		expect_status $((128 - gap)) accel_ptx "${half[@]}" "${whole[@]}" --block app::two_halves=128 \
			--assume app::two_halves:1=$gap "$facts"
	done
}

impossible_facts_are_refused() {
	cat >bounded.ptx <<-'EOF'
		.version 8.0
		.target sm_80
		.address_size 64
		.entry _Z1kIfLi4EEvi(.param .u32 n) .maxntid 64 { ret; }
	EOF
	accel_ptx --block 'k<float,4>=64' --assume 0=1..40 --assume 0%32 bounded.ptx
	while read -r cause words; do
		read -ra options <<<"$words"
		expect_status 2 accel_ptx "${options[@]}" bounded.ptx 2>err
		expect_match "$cause" err
	done <<-'EOF'
		launch.bound.of.64 --block k=65
		along.z --block 1x1x65
		no.value --assume 0=1..31 --assume 0%32
		no.value --assume 0=1 --assume 0=2
		no.value --assume 0=4294967296
	EOF
}

a_length_beside_a_secret_stays_public() {
	local only=(--only 'secret-branch,secret-address')

	[ -f "$facts" ] || skip "no nvcc"
	expect_equal '' "$(kernels_with_findings "${only[@]}" --secret '*keyed_hash:0')"
	expect_equal '' "$(kernels_with_findings "${only[@]}" --secret '*pad:0@0,64')"
	expect_equal pad "$(kernels_with_findings "${only[@]}" --secret '*pad:0@0,65')"
	expect_equal leaky_hash "$(kernels_with_findings "${only[@]}" --secret '*leaky_hash:0')"
	jq -r '.bugs[] | select(.class == "secret-address") | .path[] | "\(.message): \(.instruction)"' report >path
	head -1 path | grep 'the secret is loaded here: ld.global'
	expect_match 'stored here: st.local' path
}

tap_test cuda_source_is_compiled
tap_test a_missing_tool_is_named
tap_test a_listing_is_split_into_modules
tap_test binaries_are_read
tap_test a_damaged_archive_is_refused
tap_test a_secret_that_names_its_kernel_may_be_in_any_file
tap_test each_kernel_gets_its_own_facts
tap_test impossible_facts_are_refused
tap_test a_length_beside_a_secret_stays_public
tap_done
