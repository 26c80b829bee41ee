# SPDX-License-Identifier: MIT

THREADED_TESTS += selftests/solana/ledger_test.c
