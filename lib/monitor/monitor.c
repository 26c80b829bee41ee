// SPDX-License-Identifier: MIT
/* The client of the module's generic netlink family. */
#include <accel/monitor.h>

#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>

#include <uapi/kaccel_netlink.h>
#include <uapi/kaccel_stats.h>

#include "lib/base/descriptor.h"

/*
 * Announcements have a socket of their own, so that they neither mix with a listing nor overflow
 * its buffer.
 */
struct accel_monitor {
	int family;
	struct nl_sock *requests;
	struct nl_sock *announcements;
};

struct receiver {
	accel_client_fn fn;
	void *arg;
	int error; /* the kernel's errno, which is more exact than libnl's codes */
};

static const struct nla_policy policy[KACCEL_ATTR_MAX + 1] = {
	[KACCEL_ATTR_ID] = { .type = NLA_U32 },
	[KACCEL_ATTR_PID] = { .type = NLA_U32 },
	[KACCEL_ATTR_UID] = { .type = NLA_U32 },
	[KACCEL_ATTR_COMM] = { .type = NLA_STRING },
	[KACCEL_ATTR_BUFFERS] = { .type = NLA_U32 },
	[KACCEL_ATTR_PINNED_BYTES] = { .type = NLA_U64 },
};

static int errno_of(int libnl_error)
{
	switch (-libnl_error) {
	case NLE_OBJ_NOTFOUND:
		return -ENODEV;
	case NLE_NOMEM:
		return errno == ENOBUFS ? -ENOBUFS : -ENOMEM;
	case NLE_AGAIN:
		return -EAGAIN;
	case NLE_PERM:
	case NLE_NOACCESS:
		return -EACCES;
	default:
		return libnl_error < 0 ? -EIO : 0;
	}
}

static int parse_client(struct nlmsghdr *header, struct nlattr **attrs)
{
	if (genlmsg_parse(header, 0, attrs, KACCEL_ATTR_MAX, policy))
		return -EPROTO;
	for (int type = KACCEL_ATTR_ID; type <= KACCEL_ATTR_STATS; type++)
		if (!attrs[type])
			return -EPROTO;
	return 0;
}

static enum accel_client_state state_of(struct nlmsghdr *header)
{
	switch (genlmsg_hdr(header)->cmd) {
	case KACCEL_CMD_NEW:
		return ACCEL_CLIENT_NEW;
	case KACCEL_CMD_GONE:
		return ACCEL_CLIENT_GONE;
	default:
		return ACCEL_CLIENT_LISTED;
	}
}

static int on_message(struct nl_msg *message, void *arg)
{
	struct nlattr *attrs[KACCEL_ATTR_MAX + 1];
	uint64_t counters[KACCEL_STAT_COUNT];
	struct receiver *receiver = arg;
	struct accel_client client;

	/* Port 0 is the kernel's. A process must not be able to make up clients. */
	if (nlmsg_get_src(message)->nl_pid || !receiver->fn)
		return NL_SKIP;
	if (parse_client(nlmsg_hdr(message), attrs)) {
		receiver->error = -EPROTO;
		return NL_SKIP;
	}
	client = (struct accel_client){
		.state = state_of(nlmsg_hdr(message)),
		.id = nla_get_u32(attrs[KACCEL_ATTR_ID]),
		.pid = nla_get_s32(attrs[KACCEL_ATTR_PID]),
		.uid = nla_get_u32(attrs[KACCEL_ATTR_UID]),
		.name = nla_get_string(attrs[KACCEL_ATTR_COMM]),
		.buffers = nla_get_u32(attrs[KACCEL_ATTR_BUFFERS]),
		.pinned_bytes = nla_get_u64(attrs[KACCEL_ATTR_PINNED_BYTES]),
		.counter_count = nla_memcpy(counters, attrs[KACCEL_ATTR_STATS], sizeof(counters)) /
				 sizeof(counters[0]),
		.counters = counters,
	};
	receiver->fn(receiver->arg, &client);
	return NL_OK;
}

static int on_error(struct sockaddr_nl *from, struct nlmsgerr *error, void *arg)
{
	struct receiver *receiver = arg;

	(void)from;
	/* The family is gone if the module was unloaded. */
	receiver->error = error->error == -ENOENT ? -ENODEV : error->error;
	return NL_STOP;
}

static int receive(struct nl_sock *socket, accel_client_fn fn, void *arg)
{
	struct receiver receiver = { fn, arg, 0 };
	int ret;

	nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, on_message, &receiver);
	nl_socket_modify_err_cb(socket, NL_CB_CUSTOM, on_error, &receiver);
	ret = nl_recvmsgs_default(socket);
	return receiver.error ?: errno_of(ret);
}

static int receive_waiting(struct nl_sock *socket, accel_client_fn fn, void *arg)
{
	int ret;

	do
		ret = receive(socket, fn, arg);
	while (!ret);
	return ret == -EAGAIN ? 0 : ret;
}

static int connect_socket(struct nl_sock **socket)
{
	struct stdio_placeholders placeholders;
	int ret;

	*socket = nl_socket_alloc();
	if (!*socket)
		return -ENOMEM;
	stdio_reserve(&placeholders);
	ret = errno_of(genl_connect(*socket));
	stdio_release(&placeholders);
	return ret;
}

static int send_request(struct accel_monitor *monitor, struct nl_sock *socket, int command,
			int flags)
{
	return errno_of(
		genl_send_simple(socket, monitor->family, command, KACCEL_GENL_VERSION, flags));
}

int accel_monitor_open(struct accel_monitor **monitor)
{
	struct accel_monitor *opened;
	int ret;

	if (!monitor)
		return -EINVAL;
	opened = calloc(1, sizeof(*opened));
	if (!opened)
		return -ENOMEM;
	ret = connect_socket(&opened->requests);
	if (!ret) {
		opened->family = genl_ctrl_resolve(opened->requests, KACCEL_GENL_NAME);
		ret = errno_of(opened->family);
	}
	if (ret)
		accel_monitor_close(opened);
	*monitor = ret ? NULL : opened;
	return ret;
}

void accel_monitor_close(struct accel_monitor *monitor)
{
	if (!monitor)
		return;
	nl_socket_free(monitor->announcements);
	nl_socket_free(monitor->requests);
	free(monitor);
}

int accel_monitor_list(struct accel_monitor *monitor, accel_client_fn fn, void *arg)
{
	if (!monitor || !fn)
		return -EINVAL;
	return send_request(monitor, monitor->requests, KACCEL_CMD_GET, NLM_F_DUMP) ?:
		       receive(monitor->requests, fn, arg);
}

static int subscribe(struct accel_monitor *monitor)
{
	int ret = connect_socket(&monitor->announcements);
	struct nl_sock *socket = monitor->announcements;

	if (ret)
		return ret;
	nl_socket_disable_seq_check(socket);
	ret = errno_of(nl_socket_set_nonblocking(socket)) ?:
		      send_request(monitor, socket, KACCEL_CMD_WATCH, 0);
	/* The kernel has answered by now, but an announcement may have got in first. */
	return ret ?: receive_waiting(socket, NULL, NULL);
}

int accel_monitor_watch(struct accel_monitor *monitor)
{
	int ret;

	if (!monitor)
		return -EINVAL;
	ret = monitor->announcements ? 0 : subscribe(monitor);
	if (!ret)
		return nl_socket_get_fd(monitor->announcements);
	nl_socket_free(monitor->announcements);
	monitor->announcements = NULL;
	return ret;
}

int accel_monitor_dispatch(struct accel_monitor *monitor, accel_client_fn fn, void *arg)
{
	if (!monitor || !monitor->announcements || !fn)
		return -EINVAL;
	return receive_waiting(monitor->announcements, fn, arg);
}
