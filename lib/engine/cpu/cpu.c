// SPDX-License-Identifier: MIT
#include "lib/engine/cpu/cpu.h"

#include <errno.h>
#include <sys/auxv.h>

#include "lib/base/component.h"
#include "lib/base/util.h"

struct choice {
	const char *name;
	const char *needs;
	const struct curve_backend *curve; /* NULL if this CPU cannot run it */
	const struct hash_backend *hash;
};

enum {
	AVX512,
	AVX2,
	PORTABLE,
	CHOICES
};

#ifdef __x86_64__
#include <cpuid.h>

#define SHA_COMPONENT "sha-ni"

static const struct hash_backend *find_sha_extensions(void)
{
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_SHA) ?
		       &hash_sha_instructions :
		       NULL;
}

static void find_vectors(struct choice choices[CHOICES], bool named)
{
	__builtin_cpu_init();
	if (!__builtin_cpu_supports("avx2"))
		return;
	choices[AVX2].curve = &curve_avx2;
	choices[AVX2].hash = &hash_avx2;
	if (__builtin_cpu_supports("avx512ifma") && __builtin_cpu_supports("avx512dq") &&
	    __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
		choices[AVX512].curve = &curve_avx512;
		choices[AVX512].hash = &hash_avx512;
	} else if (named) {
#ifdef ACCEL_TEST_BUILD
		choices[AVX512].curve = &curve_avx512_emulated;
		choices[AVX512].hash = &hash_avx512_emulated;
#endif
	}
}
#else
#define SHA_COMPONENT "sha2"

static const struct hash_backend *find_sha_extensions(void)
{
#ifdef __aarch64__
	if (getauxval(AT_HWCAP) & HWCAP_SHA2)
		return &hash_sha_instructions;
#endif
	return NULL;
}

static void find_vectors(struct choice choices[CHOICES], bool named)
{
	(void)choices;
	(void)named;
}
#endif

/* The best first. */
static void list_choices(struct choice choices[CHOICES], bool named)
{
	choices[AVX512] = (struct choice){ .name = "avx512", .needs = "AVX-512 with IFMA" };
	choices[AVX2] = (struct choice){ .name = "avx2", .needs = "AVX2" };
	choices[PORTABLE] = (struct choice){ "portable", "", &curve_portable, &hash_portable };
	find_vectors(choices, named);
}

static void add_chain_kernels(struct cpu *cpu, const struct hash_backend *hash)
{
	for (size_t i = 0; i < ARRAY_SIZE(hash->chains) && hash->chains[i].width; i++)
		cpu->chains[cpu->chain_count++].kernel = hash->chains[i];
}

int cpu_init(struct cpu *cpu, const char *name, struct log *log)
{
	const bool named = strcmp(name, "cpu") != 0;
	struct choice choices[CHOICES], *choice = choices;

	list_choices(choices, named);
	while (choice < choices + CHOICES && (named ? strcmp(name, choice->name) : !choice->curve))
		choice++;
	if (choice == choices + CHOICES)
		return log_error(
			log, -EINVAL,
			"the back end (ACCEL_BACKEND) must be auto, cuda, cpu, avx512, avx2 or portable");
	if (!choice->curve)
		return log_error(log, -ENODEV, "the %s back end cannot run: this CPU lacks %s",
				 choice->name, choice->needs);

	cpu->name = choice->name;
	cpu->curve = choice->curve;
	cpu->lone_curve = named ? choice->curve : &curve_portable;
	cpu->hash = choice->hash;
	cpu->lone_hash = &hash_portable;
	if (!named || choice != &choices[PORTABLE])
		cpu->lone_hash = find_sha_extensions() ?: &hash_portable;
	add_chain_kernels(cpu, cpu->lone_hash);
	if (cpu->hash != &hash_portable)
		add_chain_kernels(cpu, cpu->hash);
	return 0;
}

int cpu_component(const struct cpu *cpu, unsigned int index, struct accel_component *component)
{
	struct choice choices[CHOICES];
	const struct choice *choice;

	if (index == CHOICES && cpu->lone_hash != &hash_portable)
		return component_set(component, SHA_COMPONENT, true,
				     "long PoH chains and Merkle roots");
	if (index == CHOICES)
		return component_set(component, SHA_COMPONENT, false, "%s",
				     find_sha_extensions() ? "the portable back end was asked for" :
							     "this CPU lacks the SHA extensions");
	list_choices(choices, false);
	choice = &choices[index];
	if (!strcmp(choice->name, cpu->name))
		return component_set(component, choice->name, true, "signatures at a time: %u",
				     cpu->curve->lanes);
	if (!choice->curve)
		return component_set(component, choice->name, false, "this CPU lacks %s",
				     choice->needs);
	if (choice->curve == cpu->lone_curve)
		return component_set(component, choice->name, true, "lone signatures");
	return component_set(component, choice->name, false, "%s is in use instead", cpu->name);
}
