// SPDX-License-Identifier: GPL-2.0-only
/* Hostile sizes, texts cut short, and memory that runs out. */
#include <accel/ptx.h>
#include <errno.h>
#include <glob.h>
#include <sys/mman.h>

#include "selftests/support/harness.h"

#define HEAD ".version 7.8\n.target sm_80\n"
#define KERNEL \
	HEAD ".entry k(.param .u32 n) { .reg .pred p; .reg .b32 r, %r<999999999>; ld.param.u32 r, [n]; setp.eq.u32 p, r, 0;\n"

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);

static size_t bytes_allocated, allocations, failing_allocation;

void *__wrap_calloc(size_t count, size_t size)
{
	if (++allocations == failing_allocation)
		return NULL;
	bytes_allocated += count * size;
	return __real_calloc(count, size);
}

/* A text of @count copies of each piece in turn, in which each '#' is the copy's number. */
struct pattern {
	const char *start, *pieces[2], *end;
};

static char *expand(struct pattern pattern, unsigned int count)
{
	size_t length;
	char *text;
	FILE *out = must(open_memstream(&text, &length));

	fputs(pattern.start, out);
	for (size_t piece = 0; piece < ARRAY_SIZE(pattern.pieces) && pattern.pieces[piece]; piece++)
		for (unsigned int i = 0; i < count; i++)
			for (const char *c = pattern.pieces[piece]; *c; c++)
				*c == '#' ? fprintf(out, "%u", i) : fputc(*c, out);
	fputs(pattern.end, out);
	fclose(out);
	return text;
}

/* Returns an errno, or else how many errors and warnings there are. */
static int validate(const char *text, size_t length, const struct accel_ptx_opts *opts)
{
	struct accel_ptx_result *result;
	int outcome = accel_ptx_validate(text, length, opts, &result);

	if (!outcome)
		outcome = accel_ptx_count_severity(result, ACCEL_PTX_ERROR) +
			  accel_ptx_count_severity(result, ACCEL_PTX_WARNING);
	accel_ptx_free(result);
	return outcome;
}

static int validate_pattern(struct pattern pattern, unsigned int count)
{
	AUTO_FREE char *text = expand(pattern, count);

	bytes_allocated = 0;
	return validate(text, strlen(text), NULL);
}

TEST(refuses_a_large_text_without_reading_it)
{
	size_t size = ACCEL_PTX_MAX_SIZE + 1;
	char *text = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, text);
	EXPECT_EQ(-E2BIG, validate(text, size, NULL));
	munmap(text, size);
}

TEST(accepts_up_to_each_limit)
{
	static const struct {
		struct pattern pattern;
		unsigned int most;
	} limits[] = {
		{ { KERNEL, { "{", "}" }, "}" }, ACCEL_PTX_MAX_NESTING - 1 },
		{ { HEAD ".global .u32 g[] = ", { "{", "}" }, ";" }, ACCEL_PTX_MAX_NESTING },
		{ { HEAD ".entry ", { "k" }, "{}" }, ACCEL_PTX_MAX_NAME },
		{ { KERNEL "prefetch r", { ", r" }, ";}" }, ACCEL_PTX_MAX_OPERANDS - 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		EXPECT_EQ(0, validate_pattern(limits[i].pattern, limits[i].most));
		EXPECT_EQ(-E2BIG, validate_pattern(limits[i].pattern, limits[i].most + 1));
	}
	EXPECT_EQ(-E2BIG,
		  validate_pattern((struct pattern){ KERNEL "mov.u32 r, ", { "~" }, "1;}" }, 9999));
}

TEST(counts_bugs_past_those_it_lists)
{
	AUTO_FREE char *text = expand((struct pattern){ KERNEL, { "not.b32 r, %r#;\n" }, "}" },
				      ACCEL_PTX_MAX_LISTED + 5);
	struct accel_ptx_bug bug = { .size = sizeof(bug) };
	struct accel_ptx_result *result;

	ASSERT_EQ(0, accel_ptx_validate(text, strlen(text), NULL, &result));
	EXPECT_EQ(ACCEL_PTX_MAX_LISTED + 5, accel_ptx_count(result, ACCEL_PTX_UNDEFINED_REGISTER));
	EXPECT_EQ(0, accel_ptx_get_bug(result, ACCEL_PTX_MAX_LISTED, &bug));
	EXPECT_EQ(ACCEL_PTX_NOT_ANALYSED, bug.bug_class);
	EXPECT_EQ(-ENOENT, accel_ptx_get_bug(result, ACCEL_PTX_MAX_LISTED + 1, &bug));
	accel_ptx_free(result);
}

/* Shapes on which the textbook algorithms are quadratic, or recurse as deep as the text is long. */
TEST(memory_grows_linearly)
{
	static const struct pattern patterns[] = {
		{ KERNEL, { "add.cc.u32 %r#, r, r; addc.u32 r, %r#, 0;\n" }, "}" },
		{ KERNEL, { "mov.u32 %r#, r; @p bra out; add.u32 r, %r#, 1;\n" }, "out: }" },
		{ KERNEL, { "@p bra L#; add.u32 r, r, 1; L#:\n" }, "}" },
		{ KERNEL, { "L#: add.u32 r, r, 1; setp.eq.u32 p, r, 9; @p bra L#;\n" }, "}" },
		{ HEAD, { ".func f#() { ret; } .entry k#() { call f#; }\n" }, "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		size_t small;

		EXPECT_EQ(0, validate_pattern(patterns[i], 1024));
		small = bytes_allocated;
		EXPECT_EQ(0, validate_pattern(patterns[i], 16 * 1024));
		EXPECT_LT(bytes_allocated, 20 * small)
		TH_LOG("pattern %zu", i);
	}
}

/* Every register is live across every loop. */
TEST(gives_up_on_a_tangle_and_says_so)
{
	AUTO_FREE char *text = expand((struct pattern){ KERNEL,
							{ "L#: mov.u32 %r#, r; @p bra M#;\n",
							  "M#: not.b32 %r#, %r#; @p bra L#;\n" },
							"}" },
				      4000);
	struct accel_ptx_result *result;

	ASSERT_EQ(0, accel_ptx_validate(text, strlen(text), NULL, &result));
	EXPECT_FALSE(accel_ptx_is_valid(result));
	EXPECT_TRUE(accel_ptx_has(result, ACCEL_PTX_NOT_CHECKED));
	accel_ptx_free(result);
}

static char *read_case(const char *path)
{
	FILE *file = must(fopen(path, "r"));
	size_t capacity = 0;
	char *text = NULL;

	must(getdelim(&text, &capacity, '\0', file) > 0 ? text : NULL);
	fclose(file);
	return text;
}

/* This also takes all the planted cases through the sanitizers. */
TEST(a_text_cut_inside_a_kernel_is_invalid)
{
	glob_t paths;

	ASSERT_EQ(0, glob(CASES "/*.ptx", 0, NULL, &paths));
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		AUTO_FREE char *text = read_case(paths.gl_pathv[i]);
		size_t body = strchr(text, '{') - text, end = strchr(text, '}') - text;

		EXPECT_GE(validate(text, strlen(text), NULL), 0);
		for (size_t length = body; length <= end; length++)
			EXPECT_GT(validate(text, length, NULL), 0);
	}
	globfree(&paths);
}

TEST(survives_any_failed_allocation)
{
	static const char *const secrets[] = { "*0+8" };
	const struct accel_ptx_opts opts = { sizeof(opts), secrets, 1, .block = { 4 },
					     .ignored = 1ULL << ACCEL_PTX_GLOBAL_RACE };
	AUTO_FREE char *text = read_case(CASES "/secret-address.ptx");
	size_t needed;

	allocations = 0;
	ASSERT_EQ(6, validate(text, strlen(text), &opts));
	needed = allocations;
	for (failing_allocation = 1; failing_allocation <= needed; failing_allocation++) {
		allocations = 0;
		ASSERT_EQ(-ENOMEM, validate(text, strlen(text), &opts));
	}
}

TEST_HARNESS_MAIN
