#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Usage: layers.sh FILE...
# Fails if a file includes from a layer that it may not use. Paths are from the project's root.
set -euo pipefail

# What each folder may include besides itself and include/. docs/architecture.md has the picture.
declare -rA MAY_USE=(
	[include]=''
	[kmod]=''
	[kernels]=''
	[lib/base]='kernels'
	[lib/engine]='kernels lib/base'
	[lib/jobs]='kernels lib/base lib/engine'
	[lib/profile]='kernels lib/base lib/engine lib/jobs'
	[lib/context]='kernels lib/base lib/engine lib/jobs lib/profile'
	[lib/solana]='kernels lib/base lib/engine lib/jobs lib/profile lib/context'
	[lib/ptx]='lib/base'
	[lib/monitor]='lib/base'
	[lib/dropin]=''
	[bindings]=''
	[docs]=''
	[tools]=''
)

# Only a path that leaves its own folder can cross a layer: one from the root, or one with "..".
crossing_includes() {
	grep -HnoP '^\s*#\s*include\s*["<]\K((lib|kernels|kmod|tools|selftests|bindings)/|[^">]*\.\./)[^">]*' \
		"$@" || (($? == 1))
}

status=0
while IFS=: read -r file line header; do
	[[ $file != selftests/* ]] || continue
	[[ $header != *../* ]] || header=$(realpath -m --relative-to=. "$(dirname "$file")/$header")
	[[ $file =~ ^(lib/)?[^/]+ ]] && from=${BASH_REMATCH[0]}
	[[ $header =~ ^(lib/)?[^/]+ ]] && to=${BASH_REMATCH[0]}
	if [[ ! -v MAY_USE[$from] ]]; then
		echo "$file: $from is no layer; add it to $0" >&2
		status=1
	elif [[ " $from include ${MAY_USE[$from]} " != *" $to "* ]]; then
		echo "$file:$line: $from may not include from $to" >&2
		status=1
	fi
done < <(crossing_includes "$@")
exit $status
