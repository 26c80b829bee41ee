// SPDX-License-Identifier: GPL-2.0-only
/* The Ed25519 authors' sign.input, byte for byte, on every back end. */
#include "selftests/lib/backends.h"
#include "selftests/support/data.h"

#define CASES 1024

TEST_F(on, sign_input)
{
	AUTO_FREE char *file = read_data("vectors/sign.input", NULL);
	const uint8_t *seeds[CASES], *public_keys[CASES], *expected[CASES];
	static uint8_t signatures[CASES][ACCEL_SIGNATURE_SIZE];
	struct accel_sign_item items[CASES];
	struct accel_sign_job job = { .size = sizeof(job),
				      .items = items,
				      .signatures = signatures[0] };
	struct accel_keys *keys;
	char *text = file, *line;
	size_t cases = 0;

	if (!file)
		SKIP(return, NO_DATA);
	for (; cases < CASES && (line = next_field(&text, "\n")); cases++) {
		struct accel_sign_item *item = &items[job.count];

		/* The plain build takes them all, but cannot emulate AVX-512. */
		if (SANITIZED && cases % 29 && strcmp(variant->backend, "avx512") != 0)
			continue;
		seeds[job.count] = from_hex(next_field(&line, ":"), NULL);
		public_keys[job.count] = from_hex(next_field(&line, ":"), NULL);
		item->message = from_hex(next_field(&line, ":"), &item->message_length);
		expected[job.count] = from_hex(next_field(&line, ":"), NULL);
		item->key = job.count++;
	}
	ASSERT_EQ(CASES, cases);
	ASSERT_EQ(0, accel_keys_create(self->ctx, ACCEL_SECRET_SEED, seeds, job.count, &keys));
	job.keys = keys;
	EXPECT_EQ(0, accel_sign(self->ctx, &job));
	for (size_t i = 0; i < job.count; i++) {
		EXPECT_EQ(0, memcmp(accel_keys_public(keys, i), public_keys[i], ACCEL_KEY_SIZE));
		EXPECT_EQ(0, memcmp(signatures[i], expected[i], ACCEL_SIGNATURE_SIZE));
	}
	accel_keys_destroy(keys);
}

TEST_HARNESS_MAIN
