#!/bin/bash
# SPDX-License-Identifier: MIT
# What "make install" gives a user who has no checkout. The commands come from the manual.
# shellcheck source=selftests/install/common.sh
. "$(dirname "$0")/common.sh"

[ -e "$ACCEL_BUILD/man" ] || tap_skip_all "a test build is not for installing"

prefix=$tap_scratch/prefix
docs=$prefix/share/doc/libaccel
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig MANPATH=$prefix/share/man PATH=$prefix/bin:$PATH
export LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# Nothing is rebuilt, since we do not know the options of the build.
make_built() {
	make -s -C "$ACCEL_SOURCE" -o all BUILD="$ACCEL_BUILD" LDCONFIG=true "$@"
}

need() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

installs_for_all_to_read() {
	(umask 077 && make_built install PREFIX="$prefix")
	expect_equal "" "$(find "$prefix" ! -perm -444 -o -xtype l)"
	main_job accel
}

uninstall_takes_only_ours() {
	install -D /dev/null "a stage/usr/lib/theirs"
	make_built install PREFIX=/usr DESTDIR="$PWD/a stage"
	expect_status 1 grep -rIlF "$PWD/a stage" "a stage"
	make_built uninstall PREFIX=/usr DESTDIR="$PWD/a stage"
	expect_equal "a stage/usr/lib/theirs" "$(find "a stage" ! -type d -o -name '*accel*')"
}

versions_agree() {
	local version

	version=$(pkg-config --modversion libaccel)
	expect_equal "accel $version" "$(accel --version)"
	expect_equal "libaccel.so.$version" "$(readlink "$prefix/lib/libaccel.so.0")"
	readelf -d "$prefix/lib/libaccel.so" >dynamic
	expect_match 'SONAME.*\[libaccel\.so\.0\]' dynamic
	expect_match "^PACKAGE_VERSION=$version\$" "$ACCEL_SOURCE/dkms.conf"
	expect_match "^libaccel \\($version\\)" "$ACCEL_SOURCE/debian/changelog"
	[ -s "$(pkg-config --variable=dropin libaccel)" ]
}

# headers_compile_alone COMPILER OPTION...
headers_compile_alone() {
	local header

	need "$1"
	for header in "$prefix"/include/accel/{,uapi/}*.h; do
		printf '#include <%s>\nint main(void) { return 0; }\n' "${header#"$prefix"/include/}" \
			>"${header##*/}.c"
	done
	"$@" -Wall -Wextra -Wpedantic -Werror -I"$prefix/include" -fsyntax-only ./*.c
}

# link COMPILER SOURCE PACKAGE
link() {
	# shellcheck disable=SC2046 # the options are words
	"$1" -Wall -Werror "$2" $(pkg-config --cflags --libs "$3") -o program
}

monitor_links_from_cxx() {
	need c++
	cat >program.cc <<-END
		#include <accel/monitor.h>
		int main() { accel_monitor_close(nullptr); return !accel_version(); }
	END
	link c++ program.cc libaccel-monitor
	./program
}

program_of_the_api_page() {
	awk '/^```/ { if (code) exit; code = $0 == "```c"; next } code' "$docs/api.md" >program.c
	link cc program.c libaccel
	./program >out
	expect_equal valid "$(<out)"
}

# Sends each line of hex as a packet to the command, and prints the packets that come back.
through_sockets() {
	perl -MSocket -e '
		socketpair(my $ours, my $theirs, AF_UNIX, SOCK_SEQPACKET, 0) or die $!;
		my @packets = map { chomp; pack "H*", $_ } <STDIN>;
		if (!fork) {
			open STDIN, "<&", $theirs and open STDOUT, ">&", $theirs and exec @ARGV;
			die $!;
		}
		close $theirs;
		if (!fork) {
			defined send $ours, $_, 0 or die $! for @packets;
			shutdown $ours, SHUT_WR;
			exit;
		}
		my $packet;
		print unpack("H*", $packet), "\n" while sysread $ours, $packet, 65536;
		$? and die "status $?" while wait > 0;' "$@"
}

# The examples, as built in this folder.
examples_work() {
	accel gen --format hex --transactions 5000 --spoil 40 >signed
	expect_status 1 accel verify --each signed >verdicts
	paste verdicts signed | awk '$2 == "ok" { print $3 }' | sort >expected
	expect_equal 4960 "$(wc -l <expected)"

	# After the first: an empty packet, and a good one cut short, extended and made huge.
	sed -n '1p; 1!d; s/.*//p' signed >packets
	head -n 1 expected | awk '{ print substr($0, 1, 300); printf "%s00\n%s%09000d\n", $0, $0, 0 }' \
		>>packets
	tail -n +2 signed >>packets
	through_sockets timeout 300 ./packet_filter <packets >passed
	sort passed | cmp expected -

	accel gen --transactions 1 | base64 -d | ./check_transaction
	readelf -d packet_filter | grep -q libaccel.so.0
	expect_status 1 grep libaccel <(readelf -d check_transaction)
}

examples_with_pkg_config() {
	cp "$docs"/examples/*.c .
	grep '^cc ' "$docs/install.md" | bash -e
	examples_work
}

examples_with_cmake_after_a_move() {
	need cmake
	make_built install PREFIX=/nowhere DESTDIR="$PWD/moved"
	cmake -S "$docs/examples" -B . -DCMAKE_PREFIX_PATH="$PWD/moved/nowhere"
	cmake --build .
	examples_work
}

man_pages_are_sound() {
	local function option

	need mandoc
	find "$MANPATH" -type f -exec mandoc -T lint -W error {} +
	for function in $(nm -D --defined-only "$prefix/lib/libaccel.so" | grep -o 'accel_\w*'); do
		expect_match "$function\\(" "$MANPATH/man3/$function.3"
	done
	mandoc -T ascii "$MANPATH/man1/accel.1" | sed 's/.\x08//g' >page
	for option in $(accel verify --help | grep -Eo -- '--[a-z-]+'); do
		expect_match "$option" page
	done
}

# completes LINE EXPECTED: the offers for LINE, sorted.
completes() {
	# shellcheck disable=SC2016 # for the inner shell
	expect_equal "$2" "$(bash -c '
		. /usr/share/bash-completion/bash_completion
		COMP_LINE=$1 COMP_POINT=${#1}
		read -ra COMP_WORDS <<<"$1"
		[[ $1 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		. "$2/accel" && . "$2/accelstat"
		"_${COMP_WORDS[0]}" "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
		printf "%s\n" "${COMPREPLY[@]}"' - "$1" "$prefix/share/bash-completion/completions" |
		sort | xargs)"
}

bash_completes() {
	[ -e /usr/share/bash-completion/bash_completion ] || skip "bash-completion is not installed"
	touch block.json
	completes "accel p" "poh ptx"
	completes "accel verify --p" --policy
	completes "accel verify --policy " "simd0376 strict zip215"
	completes "accel verify bl" block.json
	completes "accelstat --ti" --timeout
	completes "accelstat -e cycles,accel/verify_s" cycles,accel/verify_signatures/
	completes "accelstat top -j" -j
	completes "accelstat --prometheus bl" block.json
	completes "accelstat -r 3 accel ver" verify
}

tap_test installs_for_all_to_read
tap_test uninstall_takes_only_ours
tap_test versions_agree
tap_test "headers compile alone as C11" headers_compile_alone cc -std=c11
tap_test "headers compile alone as C++" headers_compile_alone c++ -x c++ -std=c++11 -Wshadow
tap_test monitor_links_from_cxx
tap_test program_of_the_api_page
tap_test examples_with_pkg_config
tap_test examples_with_cmake_after_a_move
tap_test man_pages_are_sound
tap_test bash_completes
tap_done
