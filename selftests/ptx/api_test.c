// SPDX-License-Identifier: GPL-2.0-only
#include <accel/accel.h>
#include <errno.h>

#include "selftests/support/harness.h"

#define HEAD ".version 7.8\n.target sm_80\n.address_size 64\n"

static const char two_kernels[] = HEAD ".entry good(.param .u64 key) { ret; }\n"
				       ".entry bad() {\n"
				       "	.reg .b32 %r<3>;\n"
				       "	.loc 1 7 1\n"
				       "	.loc 2 30 1, function_name f, inlined_at 1 7 1\n"
				       "	addc.u32\t%r1,\n 1, 2;\n"
				       "	frob %r1;\n"
				       "	add.u32 %r1, %r2, 1; add.u32 %r1, %r0, 1;\n"
				       "}\n"
				       ".file 1 \"C:\\\\src\\\\outer.cu\"\n"
				       ".file 2 \"inner.h\", 0, 0\n";

FIXTURE(ptx)
{
	struct accel_ptx_opts opts;
	struct accel_ptx_result *result;
	struct accel_ptx_bug bug;
	char cause[256];
};

static void keep_cause(void *arg, enum accel_log_level level, const char *message)
{
	FIXTURE_DATA(ptx) *self = arg;

	if (level == ACCEL_LOG_ERROR)
		snprintf(self->cause, sizeof(self->cause), "%s", message);
}

FIXTURE_SETUP(ptx)
{
	self->opts =
		(struct accel_ptx_opts){ sizeof(self->opts), .log = keep_cause, .log_arg = self };
	self->bug.size = sizeof(self->bug);
}

FIXTURE_TEARDOWN(ptx)
{
	accel_ptx_free(self->result);
}

/* The text is not terminated, and is gone before the result is read. */
static int validate(FIXTURE_DATA(ptx) * self, const char *text)
{
	AUTO_FREE char *copy = duplicate(text, strlen(text));

	accel_ptx_free(self->result);
	return accel_ptx_validate(copy, strlen(text), &self->opts, &self->result);
}

TEST_F(ptx, answers_questions)
{
	ASSERT_EQ(0, validate(self, two_kernels));
	EXPECT_FALSE(accel_ptx_is_valid(self->result));
	EXPECT_EQ(2, accel_ptx_count(self->result, ACCEL_PTX_UNDEFINED_REGISTER));
	EXPECT_EQ(3, accel_ptx_count_severity(self->result, ACCEL_PTX_ERROR));
	EXPECT_TRUE(accel_ptx_has(self->result, ACCEL_PTX_UNKNOWN_INSTRUCTION));
	EXPECT_FALSE(accel_ptx_has(self->result, ACCEL_PTX_SHARED_RACE));
	EXPECT_FALSE(accel_ptx_has(self->result, 1000));
	EXPECT_STREQ("good", accel_ptx_kernel(self->result, 0));
	EXPECT_STREQ("bad", accel_ptx_kernel(self->result, 1));
	EXPECT_EQ(NULL, accel_ptx_kernel(self->result, 2));
	EXPECT_EQ(15, accel_ptx_lines(self->result));
	EXPECT_EQ(-ENOENT, accel_ptx_get_bug(self->result, 4, &self->bug));
}

TEST_F(ptx, describes_a_bug)
{
	ASSERT_EQ(0, validate(self, two_kernels));
	ASSERT_EQ(0, accel_ptx_get_bug(self->result, 0, &self->bug));
	EXPECT_STREQ("carry", accel_ptx_class_name(self->bug.bug_class));
	EXPECT_STREQ("error", accel_ptx_severity_name(self->bug.severity));
	EXPECT_STREQ("bad", self->bug.kernel);
	EXPECT_EQ(9, self->bug.line);
	EXPECT_EQ(strstr(two_kernels, "addc") - two_kernels, self->bug.offset);
	EXPECT_STREQ("addc.u32 %r1, 1, 2;", self->bug.instruction);
	EXPECT_STREQ("inner.h", self->bug.cuda_file);
	EXPECT_EQ(30, self->bug.cuda_line);
	EXPECT_STREQ("C:\\src\\outer.cu", self->bug.caller_file);
	EXPECT_EQ(7, self->bug.caller_line);
}

TEST_F(ptx, needs_something_to_check)
{
	ASSERT_EQ(0, validate(self, ""));
	EXPECT_TRUE(accel_ptx_has(self->result, ACCEL_PTX_SYNTAX));
	ASSERT_EQ(0, validate(self, HEAD));
	EXPECT_TRUE(accel_ptx_has(self->result, ACCEL_PTX_NO_ENTRY));
	EXPECT_TRUE(accel_ptx_is_valid(self->result));
	ASSERT_EQ(0, validate(self, HEAD ".func f() { ret; }"));
	EXPECT_TRUE(accel_ptx_has(self->result, ACCEL_PTX_NO_ENTRY));
	EXPECT_TRUE(accel_ptx_is_valid(self->result));
}

TEST_F(ptx, says_where_it_stopped)
{
	ASSERT_EQ(0, validate(self, HEAD ".entry a() { @%p ret; }\n?\n.entry b() { ret; }\n"));
	EXPECT_TRUE(accel_ptx_has(self->result, ACCEL_PTX_UNDECLARED));
	EXPECT_EQ(2, accel_ptx_count(self->result, ACCEL_PTX_NOT_CHECKED));
	EXPECT_EQ(5, accel_ptx_lines(self->result));
}

/* Each is an offset into an empty place, so the message shows what it came to. */
TEST_F(ptx, evaluates_constants)
{
	static const struct {
		const char *expression;
		int value;
	} cases[] = {
		{ "2 + 3 * 4", 14 },
		{ "(1 << 5) | 0b11 ^ 0x1", 34 },
		{ "010 - -7 / 2", 11 },
		{ "-1 < 0 ? 5 : 6", 5 },
		{ "-1 < 0U ? 5 : 6", 6 },
		{ "(-64 >> 2) & 0xff", 240 },
		{ "(.u64)-1 >> 60", 15 },
		{ "WARP_SZ % 10 + !0 + ~-3", 5 },
		{ "(3 >= 3) + (2 != 2 || 1 && 4 > 3)", 2 },
	};
	char text[256], expected[32];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(text, sizeof(text),
			 HEAD ".global .b8 g; .entry k() { st.u8 [g + %s], 0; }",
			 cases[i].expression);
		snprintf(expected, sizeof(expected), "offset %d ", cases[i].value);
		ASSERT_EQ(0, validate(self, text));
		ASSERT_EQ(0, accel_ptx_get_bug(self->result, 0, &self->bug));
		EXPECT_NE(NULL, strstr(self->bug.message, expected))
		TH_LOG("%s: %s", cases[i].expression, self->bug.message);
	}
}

TEST_F(ptx, refuses_a_secret_that_names_nothing)
{
	static const struct {
		const char *secret;
		int err;
	} cases[] = {
		{ "good:key+4,4", 0 },	{ "*0", 0 },
		{ "1", -ENOENT },	{ "bad:key", -ENOENT },
		{ "ke", -ENOENT },	{ "key+4,5", -ENOENT },
		{ "*key+8", -ENOENT },	{ "", -EINVAL },
		{ "key+", -EINVAL },	{ "*key+0,8", -EINVAL },
		{ "key+0,0", -EINVAL }, { "key+-1", -EINVAL },
		{ "*key@4,8", 0 },	{ "*key@4", -EINVAL },
		{ "key@4,8", -EINVAL },
	};

	self->opts.secret_count = 1;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		self->opts.secrets = &cases[i].secret;
		EXPECT_EQ(cases[i].err, validate(self, two_kernels))
		TH_LOG("'%s'", cases[i].secret);
		EXPECT_TRUE(!cases[i].err ||
			    (!self->result && strstr(self->cause, cases[i].secret)));
	}
}

TEST_F(ptx, refuses_blocks_and_assumptions_that_are_wrong)
{
	static const struct {
		const char *block, *assumption;
		int err;
	} cases[] = {
		{ "good=8x4x2", "good:key+4=-3..0x10", 0 },
		{ "good=1", "0%8", 0 },
		{ "goo=8", "0=1", -ENOENT },
		{ "good=8", "bad:0=1", -ENOENT },
		{ "good=8", "0+8=1", -ENOENT },
		{ "good=0", "0=1", -EINVAL },
		{ "good=64x64", "0=1", -EINVAL },
		{ "8", "0=1", -EINVAL },
		{ "good=8", "0", -EINVAL },
		{ "good=8", "0=2..1", -EINVAL },
		{ "good=8", "0%0", -EINVAL },
		{ "good=8", "0=99999999999999999999", -EINVAL },
	};

	self->opts.block_count = self->opts.assumption_count = 1;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		self->opts.blocks = &cases[i].block;
		self->opts.assumptions = &cases[i].assumption;
		self->opts.flags = 0;
		EXPECT_EQ(cases[i].err, validate(self, two_kernels))
		TH_LOG("case %zu", i);
		self->opts.flags = ACCEL_PTX_PARTIAL;
		if (cases[i].err == -EINVAL)
			continue;
		ASSERT_EQ(0, validate(self, two_kernels));
		EXPECT_EQ(!cases[i].err,
			  accel_ptx_option_matched(self->result, cases[i].block) &&
				  accel_ptx_option_matched(self->result, cases[i].assumption));
	}
}

static bool is_on_line_7(void *arg, const struct accel_ptx_bug *bug)
{
	(void)arg;
	return bug->caller_line == 7 && bug->bug_class == ACCEL_PTX_CARRY;
}

TEST_F(ptx, drops_what_the_caller_ignores)
{
	self->opts.ignored = 1ULL << ACCEL_PTX_UNDEFINED_REGISTER;
	self->opts.suppress = is_on_line_7;
	ASSERT_EQ(0, validate(self, two_kernels));
	EXPECT_TRUE(accel_ptx_is_valid(self->result));
	EXPECT_EQ(3, accel_ptx_count_suppressed(self->result));
	EXPECT_EQ(-ENOENT, accel_ptx_get_bug(self->result, 1, &self->bug));
}

TEST_F(ptx, is_not_valid_if_a_barrier_was_not_followed)
{
	struct accel_ptx_coverage coverage = { .size = sizeof(coverage) };

	ASSERT_EQ(
		0,
		validate(
			self, HEAD
			".entry k() { .reg .b32 r; .shared .u32 s; st.shared.u32 [s], 0; bar.sync 0;"
			"mov.u32 r, %clock; bar.sync 1, r; }"));
	EXPECT_FALSE(accel_ptx_is_valid(self->result));
	EXPECT_EQ(0, accel_ptx_count_severity(self->result, ACCEL_PTX_WARNING));
	ASSERT_EQ(0, accel_ptx_get_coverage(self->result, 0, &coverage));
	EXPECT_TRUE(!coverage.is_checked && coverage.is_block_inferred);
	EXPECT_EQ(64, coverage.block[0]);
	EXPECT_EQ(1, coverage.shared_accesses_analysed);
	EXPECT_EQ(1, coverage.barriers_analysed);
	EXPECT_EQ(2, coverage.barriers);
	EXPECT_EQ(-ENOENT, accel_ptx_get_coverage(self->result, 1, &coverage));
	coverage.size = sizeof(size_t);
	EXPECT_EQ(-EINVAL, accel_ptx_get_coverage(self->result, 0, &coverage));
}

TEST_F(ptx, takes_the_options_of_the_first_release)
{
	self->opts.size = offsetof(struct accel_ptx_opts, blocks);
	self->opts.flags = UINT64_MAX;
	EXPECT_EQ(0, validate(self, two_kernels));
	self->opts.size -= sizeof(void *);
	EXPECT_EQ(-EINVAL, validate(self, two_kernels));
}

TEST_F(ptx, refuses_bad_options)
{
	EXPECT_EQ(-EINVAL, accel_ptx_validate(NULL, 1, NULL, &self->result));
	EXPECT_EQ(-EINVAL, accel_ptx_validate("", 0, NULL, NULL));
	self->opts.block[0] = self->opts.block[1] = 33;
	EXPECT_EQ(-EINVAL, validate(self, two_kernels));
	EXPECT_NE(NULL, strstr(self->cause, "1024"));
	self->opts = (struct accel_ptx_opts){ sizeof(self->opts), .secret_count = 1 };
	EXPECT_EQ(-EINVAL, validate(self, two_kernels));
	self->opts.size = 0;
	EXPECT_EQ(-EINVAL, validate(self, two_kernels));
}

TEST_HARNESS_MAIN
