# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the scripts that run pytest share.

tests=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
: "${ACCEL_BUILD:=$tests/../../build}" "${ACCEL_PYTHON:=$tests/../../.deps/venv/bin/python}"
export ACCEL_BUILD PYTHONDONTWRITEBYTECODE=1

skip_all() {
	echo "1..0 # SKIP $*"
	exit 0
}

# run_pytest BUILD [ARGUMENT...]: tests the package of that build, and prints TAP.
run_pytest() {
	"$ACCEL_PYTHON" -c 'import numpy, polars, pyarrow, pytest_tap, solders' 2>/dev/null ||
		skip_all "the packages of tools/scripts/packages/check.pip are not installed"
	PYTHONPATH=$1/python exec "$ACCEL_PYTHON" -m pytest --tap --capture=sys -W error \
		-p no:cacheprovider -c "$tests/pytest.ini" "${@:2}" "$tests"
}
