// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of clients. */
#include <linux/cred.h>
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include <uapi/kaccel.h>

#include "account.h"
#include "client.h"

static DEFINE_MUTEX(clients_lock);
static DEFINE_XARRAY_ALLOC1(clients);
static u32 next_id;

static void free_client(struct kref *ref)
{
	struct kaccel_client *client = container_of(ref, struct kaccel_client, ref);

	put_pid(client->pid);
	kfree(client);
}

void kaccel_client_put(struct kaccel_client *client)
{
	kref_put(&client->ref, free_client);
}

static unsigned int clients_of(kuid_t account)
{
	struct kaccel_client *client;
	unsigned int count = 0;
	unsigned long id;

	xa_for_each(&clients, id, client)
		count += uid_eq(client->account, account);
	return count;
}

/* The limit is there because totals are gathered from all clients with interrupts off. */
static int publish(struct kaccel_client *client)
{
	int ret = -ENOSPC;

	mutex_lock(&clients_lock);
	if (clients_of(client->account) < KACCEL_MAX_USER_CLIENTS)
		ret = xa_alloc_cyclic(&clients, &client->id, client, xa_limit_31b, &next_id,
				      GFP_KERNEL);
	mutex_unlock(&clients_lock);
	return ret < 0 ? ret : 0;
}

struct kaccel_client *kaccel_client_open(void)
{
	struct kaccel_client *client;
	int ret;

	client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	if (!client)
		return ERR_PTR(-ENOMEM);
	kref_init(&client->ref);
	client->uid = current_euid();
	client->account = kaccel_account_of(current_cred(), client->uid);
	client->pid = get_pid(task_tgid(current));
	get_task_comm(client->comm, current->group_leader);

	ret = kaccel_stats_open(&client->stats);
	if (ret)
		goto err_put;
	ret = publish(client);
	if (ret)
		goto err_close;
	return client;

err_close:
	kaccel_stats_close(&client->stats);
err_put:
	kaccel_client_put(client);
	return ERR_PTR(ret);
}

void kaccel_client_close(struct kaccel_client *client)
{
	mutex_lock(&clients_lock);
	xa_erase(&clients, client->id);
	mutex_unlock(&clients_lock);
	kaccel_stats_close(&client->stats);
}

struct kaccel_client *kaccel_client_find(unsigned long first, unsigned long last,
					 const struct kaccel_viewer *viewer)
{
	struct kaccel_client *client;
	unsigned long id;

	mutex_lock(&clients_lock);
	xa_for_each_range(&clients, id, client, first, last) {
		if (kaccel_client_visible(client, viewer)) {
			kaccel_client_get(client);
			break;
		}
	}
	mutex_unlock(&clients_lock);
	return client;
}
