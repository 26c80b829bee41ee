// SPDX-License-Identifier: GPL-2.0-only
/* Every back end gives generated signatures the answers that they were built to get. */
#include <pthread.h>
#include <stdatomic.h>

#include "selftests/support/harness.h"

#include "selftests/support/balance.h"
#include "selftests/support/generate.h"

#define MAX_BATCH_BITS 16
#define KNOWN_KEYS 256
#define STAND_IN_MULTIPROCESSORS 8 /* enough for combined checks */

FIXTURE(agreement)
{
	struct accel_ctx *contexts[ENGINES + 1]; /* and "auto", for jobs that a GPU shares */
	uint64_t wanted;
	unsigned int rarity;

	pthread_mutex_t lock;
	uint64_t claimed, batches;
	_Atomic uint64_t valid[POLICIES], wrong_batches;
};

/* Often bad signatures keep the combined check away. Rare ones have to be found in spite of it. */
FIXTURE_VARIANT(agreement)
{
	unsigned int rarity;
};

FIXTURE_VARIANT_ADD(agreement, often_bad){ 1 };
FIXTURE_VARIANT_ADD(agreement, mostly_valid){ 4096 };

static const char *backend_name(size_t index)
{
	return index < ENGINES ? engines[index] : "auto";
}

FIXTURE_SETUP(agreement)
{
	const struct stand_in *stand_in = find_stand_in();

	self->rarity = variant->rarity;
	if (stand_in && self->rarity > 1)
		stand_in->configure(&(struct stand_in_machine){
			.devices = 1, .multiprocessors = STAND_IN_MULTIPROCESSORS });
	self->wanted = setting("ACCEL_TEST_SIGNATURES", SANITIZED ? 300 : 10000);
	pthread_mutex_init(&self->lock, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(self->contexts); i++) {
		if (i < ENGINES ? !!why_not_runnable(engines[i]) : !large_gpu_batch("auto"))
			continue;
		OPEN_CONTEXT(&self->contexts[i], .backend = backend_name(i),
			     .known_keys = KNOWN_KEYS);
		accel_ctx_start_gpus(self->contexts[i]);
		fund_checks(self->contexts[i]);
	}
}

FIXTURE_TEARDOWN(agreement)
{
	for (size_t i = 0; i < ARRAY_SIZE(self->contexts); i++)
		accel_ctx_destroy(self->contexts[i]);
}

/* Sizes are spread evenly over their logarithm. Returns 0 when enough have been handed out. */
static size_t claim_batch(FIXTURE_DATA(agreement) * self, uint64_t *number)
{
	size_t count;

	pthread_mutex_lock(&self->lock);
	*number = self->batches++;
	random_seed(~*number);
	count = 2ULL << random_below(MAX_BATCH_BITS);
	count = 1 + random_below(MIN(count, self->wanted / 8 + 1));
	count = MIN(count, self->wanted - self->claimed);
	self->claimed += count;
	pthread_mutex_unlock(&self->lock);
	return count;
}

/* A GPU reads a buffer in place from its third job on. */
static bool right_in_a_reused_buffer(struct accel_ctx *ctx, const struct batch *batch,
				     unsigned int jobs, uint64_t number)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	struct accel_buf *buf = batch_pack(batch, ctx, number % 3, &offsets);
	bool right = true;

	while (jobs--)
		right &=
			right_in_buffer(ctx, batch, (number + jobs) % POLICIES, buf, offsets, NULL);
	accel_buf_free(buf);
	return right;
}

/* A CPU takes each batch under one policy. A GPU has time for two. */
static bool right_on(struct accel_ctx *ctx, const char *backend, const struct batch *batch,
		     uint64_t number)
{
	const bool is_fast = large_gpu_batch(backend) && !is_slow(backend);

	if (number / POLICIES % 8 == 1)
		return right_in_a_reused_buffer(ctx, batch, is_fast ? 4 : 1, number);
	return right_by_pointers(ctx, batch, number % POLICIES) &&
	       (!is_fast || right_by_pointers(ctx, batch, (number + 1) % POLICIES));
}

static void *check_batches(void *arg)
{
	FIXTURE_DATA(agreement) *self = arg;
	uint64_t number;

	for (size_t count; !self->wrong_batches && (count = claim_batch(self, &number));) {
		struct batch batch = { 0 };

		batch_generate(&batch, count, number,
			       self->rarity > 1 ? self->rarity << number % 5 : 1);
		for (int policy = 0; policy < POLICIES; policy++)
			self->valid[policy] += batch_count(&batch, policy, ACCEL_VALID);
		for (size_t i = 0; i < ARRAY_SIZE(self->contexts); i++) {
			if (!self->contexts[i] ||
			    right_on(self->contexts[i], backend_name(i), &batch, number))
				continue;
			fprintf(stderr, "# %s is wrong on batch %lu\n", backend_name(i), number);
			self->wrong_batches++;
		}
		batch_free(&batch);
	}
	return NULL;
}

TEST_F_TIMEOUT(agreement, no_back_end_differs, NO_TIMEOUT)
{
	const unsigned int count = accel_ctx_threads(self->contexts[0]);
	AUTO_FREE pthread_t *threads = zeroed(count, sizeof(*threads));

	for (unsigned int i = 0; i < count; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, check_batches, self));
	for (unsigned int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(0, (uint64_t)self->wrong_batches);
	TH_LOG("%lu signatures on %u threads; %lu are valid under strict, %lu under zip215",
	       self->claimed, count, self->valid[ACCEL_STRICT], self->valid[ACCEL_ZIP215]);
	for (size_t i = 0; i < ARRAY_SIZE(self->contexts); i++) {
		const struct accel_ctx *ctx = self->contexts[i];

		if (!ctx)
			continue;
		TH_LOG("%s: %lu verdicts; %lu in checks that passed, %lu in ones that failed, %lu with a known key, %lu on a GPU",
		       backend_name(i), counter(ctx, "verify_signatures"),
		       counter(ctx, "verify_combined"), counter(ctx, "verify_rechecked"),
		       counter(ctx, "verify_known"), counter(ctx, "gpu_items"));
		EXPECT_GE(counter(ctx, "verify_signatures"), self->wanted);
		EXPECT_EQ(0, counter(ctx, "fallbacks"));
	}
	/* A GPU that fails a check of valid signatures says so. */
	EXPECT_EQ(0, logged(ACCEL_LOG_WARNING));
}

TEST_HARNESS_MAIN
