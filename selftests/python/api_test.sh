#!/bin/bash
# SPDX-License-Identifier: MIT
# The Python package, as `make python` builds it. Arguments go to pytest.
# shellcheck source=selftests/python/common.sh
. "$(dirname "$0")/common.sh"

[[ $ACCEL_BUILD != */address && $ACCEL_BUILD != */thread ]] || skip_all "it needs the plain build"
# Python's debug allocator catches a use of its API without the GIL.
PYTHONMALLOC=debug run_pytest "$ACCEL_BUILD" "$@"
