#!/bin/sh
# SPDX-License-Identifier: MIT
# Usage: enter COMMAND...
# Runs a command, in a mount namespace of its own, with the "usr" beside this script in place of /usr.
# shellcheck disable=SC2016 # for the inner shell
exec unshare --map-root-user --mount sh -c 'mount --bind "$0" /usr && exec "$@"' \
	"$(dirname "$(realpath "$0")")/usr" "$@"
