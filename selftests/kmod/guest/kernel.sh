#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: kernel.sh DIR/NAME
# Provides a guest kernel without installing anything. NAME is SERIES-ARCH for one of Debian's, as
# in 6.12-arm64; backports-amd64 for the newest in Debian's backports; or debug-amd64 for one that is
# built here with debug.config. The folder gets:
#   vmlinuz  the kernel
#   build    the tree to build modules against
#   busybox  static, for the same architecture
#   enter    for backports only: runs a command with the compiler and tools of that Debian release
set -euo pipefail

readonly DEBUG_SOURCE=linux-source-6.12
readonly BACKPORTS_RELEASE=trixie
readonly DEFAULT_SERIES=6.1 # its meta packages have no series in their names

here=$(realpath "$(dirname "$0")")
target=$(realpath -m "$1")
name=${target##*/}
series=${name%-*}
arch=${name#*-}

# Prints the dependencies of a package that match a pattern.
dependencies() {
	apt_for "$arch" cache depends "$1" | sed -n "s/^ *Depends: \($2\)$/\1/p" | grep .
}

unpack() {
	local package

	(cd "$scratch" && apt_for "$1" get -qq download "${@:2}")
	for package in "$scratch"/*.deb; do
		dpkg-deb --fsys-tarfile "$package" |
			tar -x -C "$target" --no-same-owner --exclude='*.ko' --exclude='*.ko.xz'
		rm "$package"
	done
}

unpack_debian_kernel() {
	local meta=$name headers common kbuild

	[ "$series" != $DEFAULT_SERIES ] || meta=$arch
	headers=$(dependencies "linux-headers-$meta" 'linux-headers-.*')
	common=$(dependencies "$headers" 'linux-headers-.*-common')
	kbuild=$(dependencies "$headers" 'linux-kbuild-.*')
	unpack "$arch" "$headers" "$common" "${headers/headers/image}"
	unpack "$(dpkg --print-architecture)" "$kbuild"

	sed -i "s#^include /usr/src#include $target/usr/src#" "$target/usr/src/$headers/Makefile"
	ln -s "usr/src/$headers" "$target/build"
	mv "$target"/boot/vmlinuz-* "$scratch/vmlinuz"
}

# This machine's Debian mirror, with the other release's suites.
use_backports_sources() {
	local mirror suite

	# shellcheck disable=SC2016 # the fields are apt's
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	for suite in $BACKPORTS_RELEASE{,-backports}; do
		echo "deb ${mirror:?no Debian mirror is in the package index} $suite main"
	done >"$scratch/sources.list"
}

# Its headers need a newer compiler and C library than this machine's, so all of that is unpacked.
unpack_backports_kernel() {
	local packages headers

	mapfile -t packages < <(apt_for "$arch" get install --simulate --no-install-recommends \
		"linux-headers-$arch/$BACKPORTS_RELEASE-backports" -t $BACKPORTS_RELEASE-backports \
		bash binutils coreutils dash diffutils findutils gawk grep make sed |
		sed -En 's/^Inst (\S+) \((\S+) .*/\1=\2/p')
	headers=$(printf '%s\n' "${packages[@]}" | grep -E "^linux-headers-[0-9].*-$arch=")
	unpack "$arch" "${packages[@]}" "${headers/headers/binary}"
	ln -s gawk "$target/usr/bin/awk"
	ln -s "/usr/src/${headers%=*}" "$target/build" # as seen from within "enter"
	install "$here/enter.sh" "$target/enter"
	mv "$(find "$target" -type f -name 'vmlinuz*' -size +1M -print -quit)" "$scratch/vmlinuz"
}

build_debug_kernel() {
	local source=$target/$DEBUG_SOURCE build=$target/build

	unpack "$arch" $DEBUG_SOURCE
	tar -xf "$target/usr/src/$DEBUG_SOURCE.tar.xz" -C "$target" --no-same-owner
	make -s -C "$source" O="$build" tinyconfig >/dev/null
	(cd "$build" && "$source/scripts/kconfig/merge_config.sh" -m .config "$here/debug.config") >/dev/null
	make -s -C "$build" olddefconfig
	if grep ^CONFIG_ "$here/debug.config" | grep -vxFf "$build/.config" >&2; then
		echo "$0: the options above did not take" >&2
		exit 1
	fi
	make -s -C "$build" bzImage modules
	cp "$build/arch/x86/boot/bzImage" "$scratch/vmlinuz"
}

rm -rf "$target"
scratch=$target/scratch
mkdir -p "$scratch"
trap 'rm -rf "$scratch"' EXIT
. "$here/apt.sh"

[ "$series" != backports ] || use_backports_sources
unpack "$arch" busybox-static
find "$target" -type f -path '*/bin/busybox' -exec mv {} "$target" \;
if [ "$series" = debug ]; then
	build_debug_kernel
elif [ "$series" = backports ]; then
	unpack_backports_kernel
else
	unpack_debian_kernel
fi

# Last, since its presence says that the rest is complete.
touch "$scratch/vmlinuz"
mv "$scratch/vmlinuz" "$target"
