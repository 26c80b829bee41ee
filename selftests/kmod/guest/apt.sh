# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The caller sets $scratch to an empty folder.
: "${scratch:?}"

# If the caller writes $scratch/sources.list, that replaces this machine's sources.
# A package index of our own serves any architecture, and needs neither root nor dpkg's consent.
apt_for() {
	local arch=$1 tool=$2 state=$scratch/apt-$1
	local options=(-o "APT::Architecture=$arch" -o "APT::Architectures=$arch"
		-o "Dir::State::Lists=$state/lists" -o "Dir::State::status=/dev/null"
		-o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")

	[ ! -f "$scratch/sources.list" ] ||
		options+=(-o "Dir::Etc::SourceList=$scratch/sources.list" -o Dir::Etc::SourceParts=-)
	if [ ! -d "$state" ]; then
		mkdir -p "$state"/{lists,archives}/partial
		# One unreachable source must not stop us: what we need may come from another.
		apt-get -qq "${options[@]}" update >&2 || true
	fi
	"apt-$tool" "${options[@]}" "${@:3}"
}
