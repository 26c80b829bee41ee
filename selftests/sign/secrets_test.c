// SPDX-License-Identifier: GPL-2.0-only
/*
 * Searches memory for each 64-bit word of a seed, its scalar and prefix, and the nonces. The test
 * itself keeps those only inverted, and works them out on a stack that is then unmapped.
 */
#include "selftests/support/harness.h"

#include <accel/cuda_crypt.h>
#include <signal.h>
#include <sodium.h>
#include <sys/mman.h>

#include "kernels/tables.h"
#include "lib/engine/engine.h"

#define MESSAGES 40
#define OWN_STACK (1 << 20)
#define KEY_WORDS 8 /* the scalar and the prefix */
#define PAINT 0x5a

static struct {
	uint8_t seed[32], expanded[64];
	struct {
		uint8_t digest[64], reduced[32];
	} nonces[MESSAGES];
} inverted;

/* SHA-512 has its words the other way round. */
static uint64_t wanted[2 * sizeof(inverted) / sizeof(uint64_t)];
static uint8_t text[MESSAGES], public_key[ACCEL_KEY_SIZE];
static uint8_t signatures[MESSAGES][ACCEL_SIGNATURE_SIZE];

/* A byte at a time, so that no register holds a word. */
static void invert(volatile uint8_t *to, const volatile uint8_t *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		to[i] = ~from[i];
}

static int compare_words(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void *work_out_secrets(void *arg)
{
	const size_t words = ARRAY_SIZE(wanted) / 2;
	__typeof__(inverted) plain;

	memset(&plain, 0, sizeof(plain));
	crypto_hash_sha256(plain.seed, text, sizeof(text));
	crypto_sign_seed_keypair(public_key, plain.expanded, plain.seed);
	crypto_hash_sha512(plain.expanded, plain.seed, sizeof(plain.seed));
	plain.expanded[0] &= 0xf8;
	plain.expanded[31] = (plain.expanded[31] & 0x7f) | 0x40;
	for (size_t i = 0; i < MESSAGES; i++) {
		crypto_hash_sha512_state hash;

		crypto_hash_sha512_init(&hash);
		crypto_hash_sha512_update(&hash, plain.expanded + 32, 32);
		crypto_hash_sha512_update(&hash, text, i);
		crypto_hash_sha512_final(&hash, plain.nonces[i].digest);
		crypto_core_ed25519_scalar_reduce(plain.nonces[i].reduced, plain.nonces[i].digest);
	}
	invert((uint8_t *)&inverted, (uint8_t *)&plain, sizeof(plain));
	memcpy(wanted, &inverted, sizeof(inverted));
	for (size_t i = 0; i < words; i++)
		wanted[words + i] = __builtin_bswap64(wanted[i]);
	qsort(wanted, ARRAY_SIZE(wanted), sizeof(*wanted), compare_words);
	return arg;
}

/* Runs @run on a painted stack, and returns the lowest address that it changed. */
static uintptr_t run_on_own_stack(void *(*run)(void *arg), void *arg)
{
	uint8_t *stack =
		mmap(NULL, OWN_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t untouched = 0;
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstack(&attr, memset(stack, PAINT, OWN_STACK), OWN_STACK);
	if (pthread_create(&thread, &attr, run, arg) || pthread_join(thread, NULL))
		abort();
	pthread_attr_destroy(&attr);
	while (stack[untouched] == PAINT)
		untouched++;
	munmap(stack, OWN_STACK);
	return (uintptr_t)stack + untouched;
}

static void search(void *found, const void *bytes, size_t size)
{
	for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint32_t)) {
		uint64_t word;

		memcpy(&word, (const uint8_t *)bytes + at, sizeof(word));
		if (word && bsearch(&(uint64_t){ ~word }, wanted, ARRAY_SIZE(wanted), sizeof(word),
				    compare_words))
			++*(size_t *)found;
	}
}

static void ignore(int signal)
{
	(void)signal;
}

/* Every stack, the heap and all else that can be written. A signal spills the registers there. */
static size_t found_in_process(void)
{
	static uint8_t spill[1 << 16];
	char permissions[5];
	void *start, *end;
	size_t found = 0;
	FILE *maps;

	sigaltstack(&(stack_t){ .ss_sp = spill, .ss_size = sizeof(spill) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
	maps = must(fopen("/proc/self/maps", "re"));
	while (fscanf(maps, "%p-%p %4s%*[^\n]", &start, &end, permissions) == 3)
		if (permissions[1] == 'w')
			search(&found, start, (uint8_t *)end - (uint8_t *)start);
	fclose(maps);
	return found;
}

static struct accel_keys *make_keys(struct accel_ctx *ctx)
{
	uint8_t seed[sizeof(inverted.seed)];
	struct accel_keys *keys;

	invert(seed, inverted.seed, sizeof(seed));
	if (accel_keys_create(ctx, ACCEL_SECRET_SEED, &(const uint8_t *){ seed }, 1, &keys))
		abort();
	explicit_bzero(seed, sizeof(seed));
	return keys;
}

static int sign_first(struct accel_ctx *ctx, const struct accel_keys *keys, size_t count)
{
	struct accel_sign_item items[MESSAGES];
	struct accel_sign_job job = { .size = sizeof(job),
				      .count = count,
				      .keys = keys,
				      .items = items,
				      .signatures = signatures[0] };

	for (size_t i = 0; i < MESSAGES; i++)
		items[i] = (struct accel_sign_item){ text, i, 0 };
	return accel_sign(ctx, &job);
}

static int sign(struct accel_ctx *ctx, const struct accel_keys *keys)
{
	return sign_first(ctx, keys, MESSAGES);
}

static bool signatures_are_valid(void)
{
	for (size_t i = 0; i < MESSAGES; i++)
		if (crypto_sign_verify_detached(signatures[i], text, i, public_key))
			return false;
	return true;
}

#define START(backend)                                                        \
	if (SANITIZED)                                                        \
		SKIP(return, "a sanitizer has stacks and copies of its own"); \
	NEED_BACKEND(backend);                                                \
	run_on_own_stack(work_out_secrets, NULL)

FIXTURE(cpu)
{
	struct accel_ctx *ctx;
};

FIXTURE_VARIANT(cpu)
{
	const char *backend;
};

FIXTURE_VARIANT_ADD(cpu, portable){ "portable" };
FIXTURE_VARIANT_ADD(cpu, avx2){ "avx2" };
FIXTURE_VARIANT_ADD(cpu, avx512){ "avx512" };

FIXTURE_SETUP(cpu)
{
	START(variant->backend);
	OPEN_CONTEXT(&self->ctx, .backend = variant->backend, .threads = 3);
}

FIXTURE_TEARDOWN(cpu)
{
	accel_ctx_destroy(self->ctx);
}

TEST_F(cpu, only_the_keys_hold_a_secret_and_only_until_destroyed)
{
	struct accel_keys *keys = make_keys(self->ctx);

	EXPECT_EQ(KEY_WORDS, found_in_process());
	EXPECT_EQ(0, sign(self->ctx, keys));
	EXPECT_EQ(KEY_WORDS, found_in_process());
	/* A lone signature has kernels of its own. */
	EXPECT_EQ(0, sign_first(self->ctx, keys, 1));
	EXPECT_EQ(KEY_WORDS, found_in_process());
	accel_keys_destroy(keys);
	EXPECT_EQ(0, found_in_process());
	EXPECT_TRUE(signatures_are_valid());
}

struct kernel_run {
	const struct curve_backend *curve;
	uintptr_t frame;
};

static void *run_kernels(void *arg)
{
	static struct signing_key key;
	static struct sign_record record;
	struct kernel_run *run = arg;

	run->frame = (uintptr_t)__builtin_frame_address(0);
	record = (struct sign_record){ .message = (u64)text, .length = sizeof(text) };
	run->curve->derive_keys(&key, 1, true);
	run->curve->sign(&(struct sign_batch){ &key, &record, signatures[0], secret_comb, 1 });
	run->curve->sign_lone(&(struct sign_batch){ &key, &record, signatures[0], secret_comb, 1 });
	return NULL;
}

TEST_F(cpu, the_wipe_reaches_as_deep_as_the_kernels)
{
	struct kernel_run run = { .curve = self->ctx->cpu.curve };
	const uintptr_t lowest = run_on_own_stack(run_kernels, &run);

	TH_LOG("the kernels take %zu bytes of stack", (size_t)(run.frame - lowest));
	EXPECT_LE(run.frame - lowest, SECRET_STACK_BYTES);
}

static bool has_flag(const void *address, const char *flag)
{
	FILE *smaps = must(fopen("/proc/self/smaps", "re"));
	bool inside = false, found = false;
	void *start, *end;
	char line[512];

	while (fgets(line, sizeof(line), smaps)) {
		if (sscanf(line, "%p-%p ", &start, &end) == 2)
			inside = start <= address && address < end;
		found |= inside && !strncmp(line, "VmFlags:", 8) && strstr(line, flag);
	}
	fclose(smaps);
	return found;
}

TEST_F(cpu, keys_are_neither_dumped_nor_shared)
{
	struct accel_keys *keys = make_keys(self->ctx);

	EXPECT_TRUE(has_flag(keys, " dd "));
	EXPECT_FALSE(has_flag(keys, " sh "));
	accel_keys_destroy(keys);
}

/* The secret straddles two vectors, so the whole space gets copied. */
TEST(the_drop_in_leaves_none)
{
	uint32_t lengths[MESSAGES], keys[MESSAGES], secrets[MESSAGES], messages[MESSAGES];
	uint8_t space[96 + MESSAGES];
	const struct cuda_crypt_vector vectors[] = { { space, 64 }, { space + 64, 32 + MESSAGES } };

	START("cpu");
	setenv("ACCEL_BACKEND", "cpu", 1);
	memcpy(space, public_key, ACCEL_KEY_SIZE);
	invert(space + 32, inverted.expanded, sizeof(inverted.expanded));
	memcpy(space + 96, text, MESSAGES);
	for (uint32_t i = 0; i < MESSAGES; i++) {
		lengths[i] = i;
		keys[i] = 0;
		secrets[i] = 32;
		messages[i] = 96;
	}
	ed25519_sign_many(vectors, 2, 1, sizeof(space), MESSAGES, lengths, keys, secrets, messages,
			  signatures[0], 1);
	explicit_bzero(space, sizeof(space));
	EXPECT_EQ(0, found_in_process());
	EXPECT_TRUE(signatures_are_valid());
}

/* With each driver call of the submission failing in turn, and then with none. Freeing wipes
 * nothing. */
TEST(none_stays_in_staging_or_device_memory)
{
	const struct stand_in *stand_in = find_stand_in();
	unsigned int after = 0;
	bool struck = true;

	if (!stand_in)
		SKIP(return, "only the stand-in driver shows device memory");
	START("cuda");
	silence_log();
	for (; struck; after++) {
		struct accel_keys *keys;
		struct accel_ctx *ctx;
		size_t found = 0;

		OPEN_CONTEXT(&ctx, .backend = "cuda", .device_memory = ACCEL_MIN_DEVICE_MEMORY);
		keys = make_keys(ctx);
		stand_in->watch_frees(search, &found);
		stand_in->inject(
			&(struct stand_in_fault){ .effect = STAND_IN_FAIL_ONCE, .after = after });
		EXPECT_EQ(0, sign(ctx, keys));
		struck = counter(ctx, "gpu_items") != MESSAGES;
		stand_in->inject(&(struct stand_in_fault){ .effect = STAND_IN_SOUND });
		accel_keys_destroy(keys);
		accel_ctx_destroy(ctx);
		stand_in->watch_frees(NULL, NULL);
		EXPECT_EQ(0, found);
		EXPECT_TRUE(signatures_are_valid());
	}
	EXPECT_GT(after, 1);
}

TEST_HARNESS_MAIN
