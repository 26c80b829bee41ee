#!/bin/bash
# SPDX-License-Identifier: MIT
# No change to history passes, though every CID is recomputed. ACCEL_TAMPER_ROUNDS runs it longer.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

tamper() {
	make_history a.car --slots 6 --transactions 500 --hashes-per-tick 6 --skip-percent 30 "$@"
	python3 "$ACCEL_SOURCE/selftests/audit/tamper.py" a.car "${ACCEL_TAMPER_SEED:-1}" \
		"${ACCEL_TAMPER_ROUNDS:-4}" "${ends[@]}"
}

tap_test "early 2020" tamper --first-slot 1000
tap_test 2026 tamper --era late-2026
tap_test Alpenglow tamper --era alpenglow
tap_test "the change to Alpenglow" tamper --first-slot 459652997
tap_done
