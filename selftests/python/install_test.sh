#!/bin/bash
# SPDX-License-Identifier: MIT
# The wheel, the sdist and a git URL, each installed in a fresh venv outside the checkout.
# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"

"$ACCEL_PYTHON" -c 'import build' 2>/dev/null || tap_skip_all "Python's build is not installed"
[[ $ACCEL_BUILD != */address && $ACCEL_BUILD != */thread ]] || tap_skip_all "it needs the plain build"

readonly dist=$tap_scratch/dist
readonly extension=$ACCEL_BUILD/python/libaccel/_native.abi3.so

# pip_install WHAT: into ./venv. The build takes its setuptools from our venv, and so needs no index.
pip_install() {
	"$ACCEL_PYTHON" -m venv --without-pip venv
	"$ACCEL_PYTHON" -m pip install --disable-pip-version-check --no-index --no-cache-dir \
		--no-build-isolation --ignore-installed --prefix venv "$1"
}

# These two build the library anew, so they go without GPU code and with less optimisation.
pip_build_and_install() {
	MAKEFLAGS='' NVCC='' CFLAGS=-Og pip_install "$1"
}

main_job() {
	"$ACCEL_BUILD/bin/accel" gen --transactions 300 --spoil 2 >transactions
	expect_equal "2 of 300" "$(venv/bin/python -I "$ACCEL_SOURCE/selftests/python/main_job.py" <transactions)"
}

wheel() {
	ACCEL_WHEEL_BUILD=$(realpath --relative-to="$ACCEL_SOURCE" "$ACCEL_BUILD") \
		"$ACCEL_PYTHON" -m build --no-isolation --wheel --sdist --outdir "$dist" "$ACCEL_SOURCE"
	pip_install "$dist"/libaccel-*-cp311-abi3-linux_*.whl
	main_job
}

sdist() {
	pip_build_and_install "$dist"/libaccel-*.tar.gz
	main_job
}

# A repository of its own, so that what is not yet committed is tested too.
git_url() {
	git -C "$ACCEL_SOURCE" rev-parse 2>/dev/null || skip "this is no git checkout"
	git init -q repository
	git -C repository --work-tree="$ACCEL_SOURCE" add -A
	git -C repository -c user.name=test -c user.email=test@localhost commit -q -m test
	pip_build_and_install "git+file://$PWD/repository"
	main_job
}

self_contained() {
	expect_equal PyInit__native "$(nm -D --defined-only --format=just-symbols "$extension")"
	expect_equal "" "$(readelf -d "$extension" | grep NEEDED | grep -Ev 'lib(c|dl|pthread)\.so|ld-linux')"
	expect_equal "" "$(nm "$extension" | grep -Ei 'ptx_check|cupti')"
}

# The first block of Python in each, on a file with one bad transaction.
example_in() {
	"$ACCEL_BUILD/bin/accel" gen --spoil 1 >transactions.b64
	awk '/^```/ && inside { exit } inside; /^```python/ { inside = 1 }' "$ACCEL_SOURCE/$1" >example.py
	PYTHONPATH=$ACCEL_BUILD/python "$ACCEL_PYTHON" -B example.py >output
	expect_match 'signature does not match' output
}

manual_examples() {
	"$ACCEL_BUILD/bin/accel" gen --spoil 1 >transactions.b64
	"$ACCEL_BUILD/bin/accel" gen --format entries --hashes-per-tick 100 >slot.bin
	awk '/^```/ { inside = /python/; next } inside' "$ACCEL_SOURCE/docs/python.md" >examples.py
	PYTHONPATH=$ACCEL_BUILD/python "$ACCEL_PYTHON" -B - <<-'END'
		import base64, polars
		wires = [base64.b64decode(line) for line in open("transactions.b64")]
		polars.DataFrame({"wire": wires}).write_parquet("transactions.parquet")
		exec(open("examples.py").read())
		slot, start = open("slot.bin", "rb").read(), bytes(32)
		end = libaccel.parse_entries(slot).hashes[-1]
		assert leads_to(end, start, slot)
		assert not leads_to(start, start, slot) and not leads_to(end, start, b"")
	END
}

tap_test wheel
tap_test sdist
tap_test "git URL" git_url
tap_test "the extension exports one symbol, needs only libc, and has no PTX checker or CUPTI" self_contained
tap_test "the README's example" example_in README.md
tap_test "the manual's examples" manual_examples
tap_done
