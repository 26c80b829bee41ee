// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Describes clients over generic netlink, to those who may see them. */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/pid_namespace.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include <uapi/kaccel.h>

#include "account.h"
#include "client.h"
#include "netlink.h"

/* A socket that asks: what it may see, and the namespaces in which it wants ids. */
struct peer {
	struct kaccel_viewer viewer;
	const struct cred *cred;
	struct pid_namespace *pid_ns;
	struct net *net;
	u32 port;
};

/* Holds references to its peer's credentials and pid namespace. The socket holds the net. */
struct watcher {
	struct list_head link;
	struct peer peer;
};

static DEFINE_MUTEX(watchers_lock);
static LIST_HEAD(watchers);
static struct genl_family family;

/* Answers go to the socket, so its opener counts: a setuid program can be made to write to one. */
static struct peer peer_of(struct sk_buff *request)
{
	struct sock *sk = NETLINK_CB(request).sk;
	const struct cred *cred = sk->sk_socket->file->f_cred;

	return (struct peer){
		.viewer = { cred->euid, sk_capable(sk, CAP_SYS_ADMIN) },
		.cred = cred,
		.pid_ns = task_active_pid_ns(current),
		.net = sock_net(sk),
		.port = NETLINK_CB(request).portid,
	};
}

static int put_client(struct sk_buff *message, struct kaccel_client *client,
		      const struct peer *peer, enum kaccel_command command, u32 sequence, int flags)
{
	u64 stats[KACCEL_STAT_COUNT];
	void *header;

	for (int stat = 0; stat < KACCEL_STAT_COUNT; stat++)
		stats[stat] = kaccel_stats_read(&client->stats, stat);

	header = genlmsg_put(message, peer->port, sequence, &family, flags, command);
	if (!header)
		return -EMSGSIZE;
	if (nla_put_u32(message, KACCEL_ATTR_ID, client->id) ||
	    nla_put_u32(message, KACCEL_ATTR_PID, pid_nr_ns(client->pid, peer->pid_ns)) ||
	    nla_put_u32(message, KACCEL_ATTR_UID,
			from_kuid_munged(peer->cred->user_ns, client->uid)) ||
	    nla_put_string(message, KACCEL_ATTR_COMM, client->comm) ||
	    nla_put_u32(message, KACCEL_ATTR_BUFFERS, atomic_read(&client->buffers)) ||
	    nla_put_u64_64bit(message, KACCEL_ATTR_PINNED_BYTES,
			      atomic64_read(&client->pinned_bytes), KACCEL_ATTR_PAD) ||
	    nla_put_64bit(message, KACCEL_ATTR_STATS, sizeof(stats), stats, KACCEL_ATTR_PAD)) {
		genlmsg_cancel(message, header);
		return -EMSGSIZE;
	}
	genlmsg_end(message, header);
	return 0;
}

/* Never waits. If the socket is full, its reader gets ENOBUFS. */
static int send_client(struct kaccel_client *client, const struct peer *peer,
		       enum kaccel_command command, u32 sequence)
{
	struct sk_buff *message = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	int ret;

	if (!message)
		return -ENOMEM;
	ret = put_client(message, client, peer, command, sequence, 0);
	if (ret) {
		nlmsg_free(message);
		return ret;
	}
	return genlmsg_unicast(peer->net, message, peer->port);
}

static int get_client(struct sk_buff *request, struct genl_info *info)
{
	struct peer peer = peer_of(request);
	struct kaccel_client *client;
	u32 id;
	int ret;

	if (GENL_REQ_ATTR_CHECK(info, KACCEL_ATTR_ID))
		return -EINVAL;
	id = nla_get_u32(info->attrs[KACCEL_ATTR_ID]);
	client = kaccel_client_find(id, id, &peer.viewer);
	if (!client)
		return -ENOENT;
	ret = send_client(client, &peer, KACCEL_CMD_GET, info->snd_seq);
	kaccel_client_put(client);
	return ret;
}

static int dump_clients(struct sk_buff *message, struct netlink_callback *dump)
{
	struct peer peer = peer_of(dump->skb);
	long *next_id = &dump->args[0];
	struct kaccel_client *client;
	int ret = 0;

	while (!ret && (client = kaccel_client_find(*next_id, U32_MAX, &peer.viewer))) {
		ret = put_client(message, client, &peer, KACCEL_CMD_GET, dump->nlh->nlmsg_seq,
				 NLM_F_MULTI);
		if (!ret)
			*next_id = client->id + 1L;
		kaccel_client_put(client);
	}
	return message->len ?: ret;
}

void kaccel_netlink_announce(struct kaccel_client *client, enum kaccel_command command)
{
	struct watcher *watcher;

	mutex_lock(&watchers_lock);
	list_for_each_entry(watcher, &watchers, link)
		if (kaccel_client_visible(client, &watcher->peer.viewer))
			send_client(client, &watcher->peer, command, 0);
	mutex_unlock(&watchers_lock);
}

static void remove_watcher(struct watcher *watcher)
{
	list_del(&watcher->link);
	put_cred(watcher->peer.cred);
	put_pid_ns(watcher->peer.pid_ns);
	kfree(watcher);
}

static struct watcher *find_watcher(const struct net *net, u32 port)
{
	struct watcher *watcher;

	list_for_each_entry(watcher, &watchers, link)
		if (net_eq(watcher->peer.net, net) && watcher->peer.port == port)
			return watcher;
	return NULL;
}

static kuid_t account_of(const struct peer *peer)
{
	return kaccel_account_of(peer->cred, peer->viewer.uid);
}

static int add_watcher(const struct peer *peer)
{
	struct watcher *watcher;
	unsigned int count = 0;

	list_for_each_entry(watcher, &watchers, link)
		count += uid_eq(account_of(&watcher->peer), account_of(peer));
	if (count >= KACCEL_MAX_USER_WATCHERS)
		return -ENOSPC;

	watcher = kmalloc(sizeof(*watcher), GFP_KERNEL_ACCOUNT);
	if (!watcher)
		return -ENOMEM;
	watcher->peer = *peer;
	get_cred(peer->cred);
	get_pid_ns(peer->pid_ns);
	list_add_tail(&watcher->link, &watchers);
	return 0;
}

static int watch_clients(struct sk_buff *request, struct genl_info *info)
{
	struct peer peer = peer_of(request);
	int ret = 0;

	mutex_lock(&watchers_lock);
	if (!find_watcher(peer.net, peer.port))
		ret = add_watcher(&peer);
	mutex_unlock(&watchers_lock);
	return ret;
}

static int on_socket_release(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;
	struct watcher *watcher;

	if (event != NETLINK_URELEASE || socket->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;

	mutex_lock(&watchers_lock);
	watcher = find_watcher(socket->net, socket->portid);
	if (watcher)
		remove_watcher(watcher);
	mutex_unlock(&watchers_lock);
	return NOTIFY_OK;
}

static struct notifier_block release_notifier = {
	.notifier_call = on_socket_release,
};

static const struct nla_policy get_policy[] = {
	[KACCEL_ATTR_ID] = { .type = NLA_U32 },
};

/* A request without a policy takes no attributes. */
static const struct genl_ops requests[] = {
	{
		.cmd = KACCEL_CMD_GET,
		.doit = get_client,
		.dumpit = dump_clients,
		.policy = get_policy,
		.maxattr = ARRAY_SIZE(get_policy) - 1,
	},
	{
		.cmd = KACCEL_CMD_WATCH,
		.doit = watch_clients,
	},
};

static struct genl_family family __ro_after_init = {
	.name = KACCEL_GENL_NAME,
	.version = KACCEL_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = requests,
	.n_ops = ARRAY_SIZE(requests),
};

/* The notifier comes first and goes last, so that no watcher's socket can close unnoticed. */
int __init kaccel_netlink_register(void)
{
	int ret = netlink_register_notifier(&release_notifier);

	if (ret)
		return ret;
	ret = genl_register_family(&family);
	if (ret)
		netlink_unregister_notifier(&release_notifier);
	return ret;
}

void kaccel_netlink_unregister(void)
{
	struct watcher *watcher, *next;

	genl_unregister_family(&family);
	netlink_unregister_notifier(&release_notifier);
	list_for_each_entry_safe(watcher, next, &watchers, link)
		remove_watcher(watcher);
}
