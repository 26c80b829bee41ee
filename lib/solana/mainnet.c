// SPDX-License-Identifier: MIT
/* The slots at which mainnet's rules changed. docs/audit.md says how well each is attested. */
#include "lib/solana/mainnet.h"

#include "lib/base/sized.h"
#include "lib/base/util.h"

#define STRICT_FROM 13115516 /* an estimate: the first slot that no 1.0 validator made */
#define EXACT_SIGNATURES_FROM 102816004
#define V0_FROM 154656004
#define INSTRUCTION_LIMIT_FROM 404352000 /* SIMD-0160 */
#define ACCOUNT_LIMIT_FROM 432000000 /* SIMD-0406 */
#define NO_EMPTY_TICKS_FROM 440640000 /* an estimate, as it came with a release */
#define V1_FROM 447120000
#define ALPENGLOW_FROM 459653000

static const struct {
	uint64_t from;
	uint32_t hashes;
} tick_lengths[] = {
	{ 0, 12500 },
	{ 253584001, 17500 },
	{ 255312004, 27500 },
	{ 255744008, 47500 },
	{ 257040000, 57500 },
	{ 257904000, 62500 },
	{ 440640000, 54687 },
	{ 442368000, 46875 },
	{ 447984000, 39062 },
	{ 454896000, 31250 },
	{ ALPENGLOW_FROM, ACCEL_TICK_ALPENGLOW },
};

struct accel_slot_rules mainnet_rules(uint64_t slot)
{
	size_t row = ARRAY_SIZE(tick_lengths) - 1;

	while (slot < tick_lengths[row].from)
		row--;
	return (struct accel_slot_rules){
		.size = sizeof(struct accel_slot_rules),
		.hashes_per_tick = tick_lengths[row].hashes,
		.newest_version = slot >= V1_FROM ? ACCEL_TX_V1 :
				  slot >= V0_FROM ? ACCEL_TX_V0 :
						    ACCEL_TX_LEGACY,
		.max_instructions = slot >= INSTRUCTION_LIMIT_FROM ? 64 : 0,
		.max_instruction_accounts = slot >= ACCOUNT_LIMIT_FROM ? 255 : 0,
		.alpenglow = slot >= ALPENGLOW_FROM,
		.lax = slot < STRICT_FROM,
		.surplus_signatures = slot < EXACT_SIGNATURES_FROM,
		.empty_ticks = slot < NO_EMPTY_TICKS_FROM,
	};
}

int accel_mainnet_rules(uint64_t slot, struct accel_slot_rules *rules)
{
	struct accel_slot_rules ours = mainnet_rules(slot);

	return FILL_SIZED(rules, &ours, reserved);
}

const uint8_t *accel_mainnet_genesis(void)
{
	/* 5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d */
	static const uint8_t hash[ACCEL_HASH_SIZE] = {
		0x45, 0x29, 0x69, 0x98, 0xa6, 0xf8, 0xe2, 0xa7, 0x84, 0xdb, 0x5d,
		0x9f, 0x95, 0xe1, 0x8f, 0xc2, 0x3f, 0x70, 0x44, 0x1a, 0x10, 0x39,
		0x44, 0x68, 0x01, 0x08, 0x98, 0x79, 0xb0, 0x8c, 0x7e, 0xf0,
	};

	return hash;
}
