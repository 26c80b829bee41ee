// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Allocating, pinning, charging and mapping the memory behind buffers. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "account.h"
#include "compat.h"
#include "pages.h"

/* Pages handled between checks for rescheduling and for fatal signals. */
#define BATCH 512UL

static int reschedule_or_abort(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

static int charge_memlock(struct kaccel_pages *pages, unsigned long count)
{
	int ret;

	if (!pages->payer)
		return 0;

	ret = kaccel_account_charge(pages->payer, count);
	if (!ret)
		pages->charged += count;
	return ret;
}

static int reserve(struct kaccel_pages *pages, unsigned long count)
{
	int ret;

	if (!capable(CAP_IPC_LOCK))
		pages->payer = get_current_cred();
	ret = charge_memlock(pages, count);
	if (ret)
		return ret;
	if (count > totalram_pages())
		return -ENOMEM;

	pages->page = kvmalloc_array(count, sizeof(*pages->page), KACCEL_GFP);
	return pages->page ? 0 : -ENOMEM;
}

/*
 * Returns the largest available block of at most @count pages and at most *@order, and lowers
 * *@order to match: a size that has failed once is not worth compacting for again.
 */
static struct page *alloc_block(unsigned long count, unsigned int *order, int node, gfp_t extra)
{
	int ret = reschedule_or_abort();

	if (ret)
		return ERR_PTR(ret);

	for (*order = min_t(unsigned int, *order, ilog2(count));; --*order) {
		gfp_t gfp = KACCEL_GFP | extra;
		struct page *block;

		if (*order)
			gfp = (gfp & ~__GFP_RETRY_MAYFAIL) | __GFP_NORETRY | __GFP_COMP;
		if (node == NUMA_NO_NODE)
			block = alloc_pages(gfp, *order);
		else
			block = alloc_pages_node(node, gfp | __GFP_THISNODE, *order);
		if (block)
			return block;
		if (!*order)
			return ERR_PTR(-ENOMEM);
	}
}

int kaccel_pages_alloc(struct kaccel_pages *pages, unsigned long count, int node)
{
	unsigned int order = KACCEL_MAX_PAGE_ORDER;
	int ret = reserve(pages, count);

	if (ret)
		return ret;

	while (pages->count < count) {
		struct page *block = alloc_block(count - pages->count, &order, node, __GFP_ZERO);

		if (IS_ERR(block))
			return PTR_ERR(block);
		for (unsigned long i = 0; i < 1UL << order; i++)
			pages->page[pages->count++] = folio_page(page_folio(block), i);
	}
	return 0;
}

/* Finds out whether @count more pages fit, by taking them and giving them back. */
static int check_room(unsigned long count)
{
	unsigned int order = KACCEL_MAX_PAGE_ORDER;
	struct page *block, *next;
	LIST_HEAD(blocks);
	int ret = 0;

	for (; count; count -= 1UL << order) {
		block = alloc_block(count, &order, NUMA_NO_NODE, 0);
		if (IS_ERR(block)) {
			ret = PTR_ERR(block);
			break;
		}
		list_add(&block->lru, &blocks);
	}
	list_for_each_entry_safe(block, next, &blocks, lru) {
		list_del(&block->lru);
		put_page(block);
		cond_resched();
	}
	return ret;
}

static bool is_hugetlb(unsigned long address, unsigned long count)
{
	struct vm_area_struct *vma;
	bool ret;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, address);
	ret = vma && is_vm_hugetlb_page(vma) && count <= PHYS_PFN(vma->vm_end - address);
	mmap_read_unlock(current->mm);
	return ret;
}

/*
 * Pinning faults in what is absent, and a fault that meets the cgroup's limit calls the OOM killer
 * where we want an error. So look for the room first. Hugetlb pages come from a pool of their own.
 */
static int check_room_to_fault(unsigned long address, unsigned long count, struct page **scratch)
{
	unsigned long absent = 0;

	if (is_hugetlb(address, count))
		return 0;

	for (unsigned long i = 0; i < count;) {
		int present = get_user_pages_fast_only(address + i * PAGE_SIZE,
						       min(count - i, BATCH), FOLL_WRITE, scratch);
		int ret;

		for (int j = 0; j < present; j++)
			put_page(scratch[j]);
		absent += present <= 0;
		i += max(present, 1);
		ret = reschedule_or_abort();
		if (ret)
			return ret;
	}
	/* Page tables, and a memfd's index, take well under a 64th more. */
	return check_room(absent + DIV_ROUND_UP(absent, 64));
}

/*
 * Refuses pages of ordinary files, which a device would write behind the file system's back, and
 * charges for the rest of each huge page that is pinned in part.
 */
static int accept_pinned(struct kaccel_pages *pages)
{
	struct folio *previous = NULL;
	unsigned long held = 0;

	for (unsigned long i = 0; i < pages->count; i++) {
		struct folio *folio = page_folio(pages->page[i]);

		if (folio == previous)
			continue;
		if (!folio_test_anon(folio) && !folio_test_swapbacked(folio) &&
		    !folio_test_hugetlb(folio))
			return -EFAULT;
		held += folio_nr_pages(folio);
		previous = folio;
		cond_resched();
	}
	return held > pages->count ? charge_memlock(pages, held - pages->count) : 0;
}

static int pin_rest(struct kaccel_pages *pages, unsigned long count, unsigned long address,
		    unsigned int flags)
{
	while (pages->count < count) {
		int ret = pin_user_pages_fast(
			address + pages->count * PAGE_SIZE, min(count - pages->count, BATCH),
			FOLL_WRITE | FOLL_LONGTERM | flags, pages->page + pages->count);

		if (ret == -ENOMEM || ret == -EINTR)
			return ret;
		if (ret <= 0)
			return -EFAULT;
		pages->count += ret;
		ret = reschedule_or_abort();
		if (ret)
			return ret;
	}
	return 0;
}

int kaccel_pages_pin(struct kaccel_pages *pages, unsigned long count, unsigned long address)
{
	int ret;

	pages->registered = true;
	ret = reserve(pages, count);
	if (ret)
		return ret;

	ret = pin_rest(pages, count, address, FOLL_NOFAULT);
	if (ret == -EFAULT) {
		ret = check_room_to_fault(address + pages->count * PAGE_SIZE, count - pages->count,
					  pages->page + pages->count);
		if (!ret)
			ret = pin_rest(pages, count, address, 0);
	}
	return ret ?: accept_pinned(pages);
}

/* Another driver may have pinned these pages too, so they are only ever put, and never reused. */
void kaccel_pages_release(struct kaccel_pages *pages)
{
	for (unsigned long i = 0, step; i < pages->count; i += step) {
		if (pages->registered) {
			step = min(pages->count - i, BATCH);
			unpin_user_pages_dirty_lock(pages->page + i, step, true);
		} else {
			step = compound_nr(pages->page[i]);
			put_page(pages->page[i]);
		}
		cond_resched();
	}
	kvfree(pages->page);

	if (pages->payer) {
		kaccel_account_uncharge(pages->payer, pages->charged);
		put_cred(pages->payer);
	}
}

/*
 * mmap() fills the page tables, so a fault comes only after something like MADV_DONTNEED. The page
 * is inserted here, not returned: where the page table was freed too, the core would map a whole
 * block as a huge page, and splitting such a mapping of ours never drops its reference.
 */
static vm_fault_t refault(struct vm_fault *vmf)
{
	struct page **page = vmf->vma->vm_private_data;

	return vmf_insert_page(vmf->vma, vmf->address, page[vmf->pgoff]);
}

static const struct vm_operations_struct pages_vm_ops = {
	.fault = refault,
};

/* Neither VM_PFNMAP nor VM_IO: GPU drivers and O_DIRECT must be able to pin these pages. */
int kaccel_pages_mmap(struct page **page, unsigned long count, struct vm_area_struct *vma)
{
	unsigned long mapped = vma_pages(vma);

	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_pgoff > count || mapped > count - vma->vm_pgoff)
		return -EINVAL;

	/* VM_DONTEXPAND keeps refault() within the bounds just checked. */
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_ops = &pages_vm_ops;
	vma->vm_private_data = page;

	for (unsigned long i = 0; i < mapped; i += BATCH) {
		unsigned long left = min(mapped - i, BATCH);
		int ret = vm_insert_pages(vma, vma->vm_start + i * PAGE_SIZE,
					  page + vma->vm_pgoff + i, &left);

		if (ret)
			return ret;
		cond_resched();
	}
	return 0;
}
