# SPDX-License-Identifier: MIT

THREADED_TESTS += $(wildcard selftests/solana/ledger_*_test.c)
