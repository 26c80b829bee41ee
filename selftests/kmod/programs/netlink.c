// SPDX-License-Identifier: GPL-2.0-only
/* The netlink family: through the library's monitor, and with requests that it would never send. */
#include "harness.h"

#include <accel/monitor.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <sched.h>

#include <uapi/kaccel_netlink.h>

struct seen {
	int count;
	struct accel_client last;
	char name[16];
	uint64_t jobs;
};

static void remember(void *arg, const struct accel_client *client)
{
	struct seen *seen = arg;

	require(client->counter_count == KACCEL_STAT_COUNT);
	seen->count++;
	seen->last = *client;
	seen->jobs = client->counters[KACCEL_STAT_JOBS];
	snprintf(seen->name, sizeof(seen->name), "%s", client->name);
}

static struct accel_monitor *open_monitor(void)
{
	struct accel_monitor *monitor;

	require(accel_monitor_open(&monitor) == 0);
	return monitor;
}

static struct seen listed(struct accel_monitor *monitor)
{
	struct seen seen = { 0 };

	require(accel_monitor_list(monitor, remember, &seen) == 0);
	return seen;
}

static struct seen announced(struct accel_monitor *monitor)
{
	struct seen seen = { 0 };

	require(accel_monitor_dispatch(monitor, remember, &seen) == 0);
	return seen;
}

/* A client of @user's, made by root. */
static int open_as(uid_t user)
{
	int device;

	require(setegid(ACCEL_GROUP) == 0 && seteuid(user) == 0);
	device = module_open();
	require(device >= 0 && seteuid(0) == 0);
	return device;
}

TEST(lists_clients_with_their_counters_and_pinned_bytes)
{
	struct accel_monitor *monitor = open_monitor();
	struct seen seen;
	int device;

	EXPECT_EQ(0, listed(monitor).count);
	device = open_as(BOB);
	ASSERT_GE(buf_alloc(device, MB), 0);
	map_stats(device)[KACCEL_STAT_JOBS] = 1ULL << 40;
	seen = listed(monitor);
	EXPECT_EQ(1, seen.count);
	EXPECT_EQ(client_info(device).out_client, seen.last.id);
	EXPECT_EQ(getpid(), seen.last.pid);
	EXPECT_EQ(BOB, seen.last.uid);
	EXPECT_STREQ("netlink", seen.name);
	EXPECT_EQ(1, seen.last.buffers);
	EXPECT_EQ(MB, seen.last.pinned_bytes);
	EXPECT_EQ(1ULL << 40, seen.jobs);
}

TEST(announces_clients_coming_and_going)
{
	struct accel_monitor *monitor = open_monitor();
	int fd = accel_monitor_watch(monitor);
	struct seen seen;
	pid_t child;
	int device;

	ASSERT_GE(fd, 0);
	EXPECT_FALSE(readable(fd, 0));
	device = module_open();
	EXPECT_TRUE(readable(fd, 0));
	seen = announced(monitor);
	EXPECT_EQ(1, seen.count);
	EXPECT_EQ(ACCEL_CLIENT_NEW, seen.last.state);
	EXPECT_EQ(client_info(device).out_client, seen.last.id);

	child = fork();
	if (!child) {
		map_stats(module_open())[KACCEL_STAT_JOBS] = 7;
		raise(SIGKILL);
	}
	ASSERT_EQ(128 + SIGKILL, finish(child));
	seen = announced(monitor);
	EXPECT_EQ(2, seen.count);
	EXPECT_EQ(ACCEL_CLIENT_GONE, seen.last.state);
	EXPECT_EQ(child, seen.last.pid);
	EXPECT_EQ(7, seen.jobs);
}

TEST(a_crowd_is_listed_whole_and_a_slow_watcher_is_told)
{
	struct accel_monitor *monitor = open_monitor();
	struct seen seen = { 0 };

	ASSERT_GE(accel_monitor_watch(monitor), 0);
	for (int i = 0; i < 600; i++)
		ASSERT_GE(module_open(), 0);
	EXPECT_EQ(600, listed(monitor).count);
	EXPECT_EQ(-ENOBUFS, accel_monitor_dispatch(monitor, remember, &seen));
	EXPECT_GT(announced(monitor).count, 0);
}

TEST(a_user_sees_only_their_own)
{
	struct accel_monitor *monitor;

	require(seteuid(ALICE) == 0);
	monitor = open_monitor();
	ASSERT_GE(accel_monitor_watch(monitor), 0);
	require(seteuid(0) == 0);
	open_as(ALICE);
	open_as(BOB);
	open_as(0);

	/* Though it is root that writes to the socket now. */
	EXPECT_EQ(1, listed(monitor).count);
	EXPECT_EQ(ALICE, listed(monitor).last.uid);
	EXPECT_EQ(1, announced(monitor).count);
	EXPECT_EQ(3, listed(open_monitor()).count);
}

TEST(namespaces_give_no_privilege_and_hide_outer_ids)
{
	pid_t child;

	open_as(BOB);
	open_as(ALICE);
	become(ALICE, 0);
	ASSERT_EQ(0, unshare(CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWPID));
	child = fork();
	if (!child) {
		struct seen seen = listed(open_monitor());

		require(seen.count == 1 && seen.last.pid == 0 && seen.last.uid != ALICE);
		_exit(0);
	}
	EXPECT_EQ(0, finish(child));
}

TEST(watchers_are_limited_and_go_with_their_sockets)
{
	struct accel_monitor *last = NULL, *extra = open_monitor();

	for (int i = 0; i < KACCEL_MAX_USER_WATCHERS; i++) {
		last = open_monitor();
		ASSERT_GE(accel_monitor_watch(last), 0);
	}
	EXPECT_EQ(-ENOSPC, accel_monitor_watch(extra));
	accel_monitor_close(last);
	EXPECT_GE(accel_monitor_watch(extra), 0);
}

TEST(subordinate_uids_share_their_owners_watchers)
{
	int ready[2];
	pid_t holder, child;

	ASSERT_EQ(0, pipe(ready));
	holder = fork_subordinate(1, 0);
	if (!holder) {
		for (int i = 0; i < KACCEL_MAX_USER_WATCHERS; i++)
			require(accel_monitor_watch(open_monitor()) >= 0);
		post(ready[1]);
		pause();
	}
	await(ready[0]);
	child = fork_subordinate(2, 0);
	if (!child)
		_exit(accel_monitor_watch(open_monitor()) != -ENOSPC);
	EXPECT_EQ(0, finish(child));
	kill(holder, SIGKILL);
	finish(holder);
}

FIXTURE(raw)
{
	struct nl_sock *socket;
	int family;
};

FIXTURE_SETUP(raw)
{
	module_open();
	become(ALICE, 0);
	self->socket = nl_socket_alloc();
	ASSERT_EQ(0, genl_connect(self->socket));
	self->family = genl_ctrl_resolve(self->socket, KACCEL_GENL_NAME);
	ASSERT_GT(self->family, 0);
}

FIXTURE_TEARDOWN(raw)
{
	nl_socket_free(self->socket);
}

/* Returns the kernel's error, or else how many clients it described. */
static int request(FIXTURE_DATA(raw) * self, int flags, const void *payload, size_t length)
{
	uint32_t reply[8 * KB];
	int clients = 0;

	require(nl_send_simple(self->socket, self->family, flags, (void *)payload, length) > 0);
	for (;;) {
		int left = (int)recv(nl_socket_get_fd(self->socket), reply, sizeof(reply), 0);

		require(left > 0);
		for (struct nlmsghdr *part = (void *)reply; nlmsg_ok(part, left);
		     part = nlmsg_next(part, &left)) {
			if (part->nlmsg_type != self->family)
				return *(int *)nlmsg_data(part) ?: clients;
			clients++;
		}
	}
}

struct message {
	struct genlmsghdr header;
	struct nlattr attribute;
	uint32_t value[2];
};

static int ask(FIXTURE_DATA(raw) * self, int command, int type, int claimed, uint32_t value)
{
	struct message message = { { .cmd = command }, { claimed, type }, { value } };

	return request(self, 0, &message, sizeof(message) - (claimed > 8 ? 0 : sizeof(uint32_t)));
}

TEST_F(raw, gets_one_client_by_id)
{
	uint32_t own = client_info(module_open()).out_client;

	EXPECT_EQ(1, ask(self, KACCEL_CMD_GET, KACCEL_ATTR_ID, 8, own));
	/* Root's, from the set-up. */
	EXPECT_EQ(-ENOENT, ask(self, KACCEL_CMD_GET, KACCEL_ATTR_ID, 8, own - 1));
	EXPECT_EQ(-ENOENT, ask(self, KACCEL_CMD_GET, KACCEL_ATTR_ID, 8, 0));
	EXPECT_EQ(-ENOENT, ask(self, KACCEL_CMD_GET, KACCEL_ATTR_ID, 8, UINT32_MAX));
}

TEST_F(raw, refuses_malformed_requests)
{
	const struct genlmsghdr get = { .cmd = KACCEL_CMD_GET },
				watch = { .cmd = KACCEL_CMD_WATCH };
	uint32_t own = client_info(module_open()).out_client;

	EXPECT_EQ(-EINVAL, request(self, 0, NULL, 0));
	EXPECT_EQ(-EINVAL, request(self, 0, &get, sizeof(get)));
	EXPECT_EQ(-EOPNOTSUPP, request(self, NLM_F_DUMP, &watch, sizeof(watch)));
	for (int command = KACCEL_CMD_GET; command <= KACCEL_CMD_WATCH; command++) {
		static const int lengths[] = { 0, 3, 4, 7, 12, 13, UINT16_MAX };

		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
			EXPECT_LT(ask(self, command, KACCEL_ATTR_ID, lengths[i], own), 0);
		EXPECT_EQ(-EINVAL, ask(self, command, KACCEL_ATTR_PID, 8, own));
		EXPECT_EQ(-EINVAL, ask(self, command, NLA_TYPE_MASK, 8, own));
	}
	EXPECT_EQ(-EOPNOTSUPP, ask(self, KACCEL_CMD_NEW, KACCEL_ATTR_ID, 8, own));
	EXPECT_EQ(-EOPNOTSUPP, ask(self, UINT8_MAX, KACCEL_ATTR_ID, 8, own));
}

TEST_F(raw, random_requests_reveal_no_other_client)
{
	srand48(1);
	for (int round = 0; round < 3000; round++) {
		uint16_t words[32] = { lrand48() % 4 };

		for (size_t i = 2; i < ARRAY_SIZE(words); i++)
			words[i] = lrand48() % (lrand48() % 8 ? 10 : UINT16_MAX);
		ASSERT_LE(request(self, round % 2 ? NLM_F_DUMP : 0, words,
				  lrand48() % (round % 3 ? 13 : sizeof(words))),
			  0);
	}
}

TEST(unloading_drops_watchers)
{
	struct accel_monitor *monitor = open_monitor(), *second;
	struct seen seen = { 0 };

	ASSERT_GE(accel_monitor_watch(monitor), 0);
	ASSERT_EQ(0, unload_module());
	EXPECT_EQ(-ENODEV, accel_monitor_list(monitor, remember, &seen));
	EXPECT_EQ(-ENODEV, accel_monitor_open(&second));
	accel_monitor_close(monitor);
	EXPECT_EQ(0, load_module());
}

TEST_HARNESS_MAIN
