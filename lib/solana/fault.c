// SPDX-License-Identifier: MIT
#include <accel/solana.h>

#include "lib/base/util.h"

static const char *const texts[] = {
	[ACCEL_FAULT_NONE] = "well formed",
	[ACCEL_FAULT_CUT_OFF] = "cut off",
	[ACCEL_FAULT_BAD_LENGTH] = "compact length is not canonical",
	[ACCEL_FAULT_UNKNOWN_VERSION] = "unknown transaction version",
	[ACCEL_FAULT_UNSIGNED] = "no signatures",
	[ACCEL_FAULT_TOO_MANY_SIGNATURES] = "more than 12 signatures",
	[ACCEL_FAULT_TOO_LARGE] = "longer than 4096 bytes",
	[ACCEL_FAULT_TOO_LARGE_V0] = "longer than the 1232 bytes of a legacy or v0 transaction",
	[ACCEL_FAULT_TRAILING_BYTES] = "trailing bytes after the transaction",
	[ACCEL_FAULT_SIGNER_COUNT] = "signature count differs from the header's",
	[ACCEL_FAULT_READONLY_PAYER] = "fee payer is read-only",
	[ACCEL_FAULT_TOO_FEW_KEYS] = "fewer keys than the header needs",
	[ACCEL_FAULT_TOO_MANY_ACCOUNTS] = "too many accounts",
	[ACCEL_FAULT_PROGRAM_INDEX] = "program index is the fee payer or out of range",
	[ACCEL_FAULT_ACCOUNT_INDEX] = "account index is out of range",
	[ACCEL_FAULT_EMPTY_LOOKUP] = "address table lookup loads no account",
	[ACCEL_FAULT_TOO_MANY_INSTRUCTIONS] = "more than 64 instructions",
	[ACCEL_FAULT_DUPLICATE_KEY] = "duplicate account key",
	[ACCEL_FAULT_CONFIG_MASK] = "config mask has half of the priority fee",
	[ACCEL_FAULT_HEAP_SIZE] = "heap size is not a whole number of KiB from 32 to 256",
	[ACCEL_FAULT_TOO_MANY_ENTRIES] = "batch claims 2^32 or more entries",
	[ACCEL_FAULT_ENTRY_TOO_LARGE] = "entry has more than 2^20 signatures",
	[ACCEL_FAULT_BARE_MESSAGE] = "a message without signatures, not a transaction",
	[ACCEL_FAULT_UNKNOWN_CONFIG] = "config mask has unknown bits",
	[ACCEL_FAULT_BAD_MARKER] = "Alpenglow marker is malformed or of an unknown kind",
};

const char *accel_fault_text(enum accel_fault fault)
{
	return (size_t)fault < ARRAY_SIZE(texts) ? texts[fault] : "unknown fault";
}
