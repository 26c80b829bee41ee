#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: man.sh SOURCE PAGE VERSION SUMMARY
# Makes a man page of a page of the manual or of a header. Each function gets a link to its header's.
set -euo pipefail

source=$1 page=$2 version=$3 summary=$4
file=${page##*/}
name=${file%.*}
section=${file##*.}

# Comments at the margin become prose, and the declarations between them code.
header_as_markdown() {
	printf '# %s\n\n    #include <accel/%s>\n\n' "$source" "${source##*/}"
	sed -E '/SPDX|^#(if|else|endif|include)|^#define ACCEL_\w+_H$/d
		s/^ACCEL_API (ACCEL_MUST_CHECK )?//
		s/^\t\t\t\s*/\t\t/' "$source" | expand | awk '
		/^\/\*/ { prose = 1; print "" }
		!prose { print ($0 == "" ? "" : "    " $0); next }
		{
			last = sub(/ ?\*\/$/, "")
			sub(/^(\/| )\* ?/, "")
			gsub(/[*_<[]/, "\\\\&")
			while (match($0, /@[a-z][a-z0-9\\_]*/))
				$0 = substr($0, 1, RSTART - 1) "*" substr($0, RSTART + 1, RLENGTH - 1) \
					"*" substr($0, RSTART + RLENGTH)
			if (/^ - / && !listing++)
				print ""
			print
		}
		last { prose = last = listing = 0; print "" }'
}

functions() {
	sed -En 's/^#define (accel_\w+)\(.*/\1/p' "$source"
	tr '\n' ' ' <"$source" | grep -oP '(?<!define )\bACCEL_API [^;(]*\b\Kaccel_\w+(?=\()' || true
}

{
	printf '# NAME\n\n%s - %s\n\n' "${name//_/\\_}" "$summary"
	if [[ $source = *.h ]]; then header_as_markdown; else cat "$source"; fi |
		awk -f "$(dirname "$0")/man.awk"
	printf '\n# SEE ALSO\n\n%s\n\n%s\n' \
		'**accel**(1), **accelstat**(1), **libaccel**(3), **kaccel**(4), **libcuda-crypt**(7)' \
		'Pages named *.md* and the examples are installed under *share/doc*.'
} | lowdown -s -Tman --out-no-smarty --parse-no-metadata --parse-no-super --nroff-nolinks \
	-M "title=${name^^}" -M "section=$section" -M "source=libaccel $version" \
	-M "date=$(date -u -d "@${SOURCE_DATE_EPOCH:-$(stat -c %Y "$source")}" +%F)" -o "$page"

for function in $([[ $source != *.h ]] || functions); do
	ln -sf "$file" "${page%/*}/$function.$section"
done
