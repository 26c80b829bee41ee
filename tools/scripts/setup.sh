#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Usage: setup.sh DEPS_DIR [GOAL...]
# Installs the missing Debian packages of packages/default.txt and packages/GOAL.txt, and the
# Python packages of packages/GOAL.pip into DEPS_DIR/venv. It puts the files that we borrow from the
# kernel's source under DEPS_DIR/linux.
set -euo pipefail

readonly KERNEL_PACKAGE=linux-source-6.12
readonly KERNEL_FILES=(
	scripts/checkpatch.pl
	scripts/const_structs.checkpatch
	scripts/spelling.txt
	tools/testing/selftests/kselftest.h
	tools/testing/selftests/kselftest_harness.h
)

lists=$(dirname "$0")/packages
linux=$1/linux
venv=$1/venv
promtool=$1/promtool
shift

say() {
	echo "setup: $*" >&2
}

apt_as_root() {
	local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)

	((EUID == 0)) || command=(sudo "${command[@]}")
	"${command[@]}" "$@"
}

# One unreachable source must not stop us: what we need may come from another.
update_index() {
	[[ -v index_updated ]] || apt_as_root update || say "going on with the old package index"
	index_updated=1
}

wanted_packages() {
	local goal

	for goal in default "$@"; do
		[[ ! -f $lists/$goal.txt ]] || sed -E 's/#.*//; /^\s*$/d' "$lists/$goal.txt"
	done | sort -u
}

installed_packages() {
	dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u
}

install_packages() {
	local missing

	mapfile -t missing < <(comm -23 <(wanted_packages "$@") <(installed_packages))
	((${#missing[@]})) || return 0
	say "installing ${missing[*]}"
	update_index
	apt_as_root install -y --no-install-recommends "${missing[@]}" >/dev/null || {
		say "could not install them. As root, run: apt-get install ${missing[*]}"
		return 1
	}
}

# A copy of each list that has been installed saves asking pip again.
install_python_packages() {
	local goal

	for goal; do
		[[ -f $lists/$goal.pip ]] || continue
		! cmp -s "$lists/$goal.pip" "$venv/$goal.pip" || continue
		say "installing the Python packages of $lists/$goal.pip"
		[[ -x $venv/bin/pip ]] || python3 -m venv "$venv" || return
		"$venv/bin/pip" install -q --disable-pip-version-check -r "$lists/$goal.pip" || return
		cp "$lists/$goal.pip" "$venv"
	done
}

have_kernel_files() {
	local file

	for file in "${KERNEL_FILES[@]}"; do
		[[ -s $linux/$file ]] || return 1
	done
}

# Unpacks beside the final place and renames, so that an interrupted run leaves no cut-off file.
unpack_kernel_files() (
	mkdir -p "$linux" && scratch=$(mktemp -d "$linux.XXXXXX") || exit
	trap 'rm -rf "$scratch"' EXIT
	(cd "$scratch" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download $KERNEL_PACKAGE) &&
		dpkg-deb -x "$scratch"/*.deb "$scratch" &&
		tar -xf "$scratch/usr/src/$KERNEL_PACKAGE.tar.xz" -C "$scratch" --no-same-owner \
			--occurrence=1 "${KERNEL_FILES[@]/#/$KERNEL_PACKAGE/}" &&
		rm -rf "$linux" && mv "$scratch/$KERNEL_PACKAGE" "$linux"
)

fetch_kernel_files() {
	say "taking the kselftest harness and checkpatch from $KERNEL_PACKAGE (150 MB)"
	# A first try needs no root, and works unless the index is stale.
	unpack_kernel_files 2>/dev/null || { update_index && unpack_kernel_files; }
}

# Unpacked and not installed, since installing the package would start a Prometheus server.
fetch_promtool() (
	[[ ! -x $promtool ]] && ! command -v promtool >/dev/null || exit 0
	mkdir -p "${promtool%/*}" && scratch=$(mktemp -d "$promtool.XXXXXX") || exit
	trap 'rm -rf "$scratch"' EXIT
	(cd "$scratch" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download prometheus) &&
		dpkg-deb -x "$scratch"/*.deb "$scratch" && mv "$scratch/usr/bin/promtool" "$promtool"
)

# The library and the tools build without the kernel's files.
only_builds() {
	[[ $* != setup && "$* " =~ ^((setup|all|deb|demo|install|install-kmod|kmod)\ )+$ ]]
}

# The guests are a large download, so a goal such as demo goes without.
wants_guests() {
	[[ $(uname -m) = x86_64 && ($* = setup || " $* " =~ \ (check|check-kmod[a-z-]*|lint)\ ) ]]
}

fetch_guest_kernels() {
	make -s -j"$(nproc)" -k DEPS="${linux%/*}" guest-kernels ||
		say "some guest kernels could not be had, so their tests will be skipped"
}

! wants_guests "$@" || set -- "$@" guests
if command -v apt-get >/dev/null; then
	install_packages "$@"
	only_builds "$@" || have_kernel_files || fetch_kernel_files || true
	only_builds "$@" || fetch_promtool || say "going on without promtool, so its test will be skipped"
	[[ ${*: -1} != guests ]] || fetch_guest_kernels
else
	say "no apt-get here. Install what Debian calls: $(wanted_packages "$@" | xargs)"
fi
install_python_packages "$@" || say "going on without them, so their tests will be skipped"
[[ " $* " != *" check "* ]] || install_python_packages check-cuda ||
	say "going on without cuobjdump, so its test will be skipped unless the toolkit has one"

only_builds "$@" || have_kernel_files ||
	say "the tests need $KERNEL_PACKAGE, which Debian 12 has in its security suite." \
		"Or copy from a Linux 6.12 source tree into $linux/: ${KERNEL_FILES[*]}"
