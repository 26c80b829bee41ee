# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the PTX scripts share.

: "${ACCEL_BUILD:=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../build")}"

accel_ptx() {
	"$ACCEL_BUILD/bin/accel" ptx "$@"
}

# The build finds the toolkit in the same two places.
PATH=$PATH:/usr/local/cuda/bin

need() {
	command -v "$1" >/dev/null || skip "no $1"
}

# Reads the report of accel ptx --json, and prints "LINE SEVERITY CLASS" for each finding.
findings() {
	jq -r '.bugs[] | select(.class | startswith("not-") | not) | "\(.line) \(.severity) \(.class)"' | sort
}
