// SPDX-License-Identifier: MIT
/* Checksums are ignored: a capture on the sender has them unset, and signatures cover the rest. */
#include "shreds/udp.h"

#include <net/ethernet.h>
#include <netinet/in.h>
#include <pcap/dlt.h>

#include "cli.h"

#define ETHERTYPE_QINQ 0x88a8
#define NO_ETHERTYPE (-1)

#define IPV4_HEADER 20
#define IPV4_FRAGMENT_OFFSET 0x1fff
#define IPV6_HEADER 40
#define IPV6_FRAGMENT_OFFSET 0xfff8
#define UDP_HEADER 8
#define GRE_OPTIONS 0xb0 /* a checksum, a key and a sequence number: four bytes each */

/* Not a protocol: the bytes are of no interest, or too few. */
#define OTHER (-1)

static const struct link {
	int type;
	size_t header_size;
	int ethertype_at;
} links[] = {
	{ DLT_EN10MB, 14, 12 },	       { DLT_LINUX_SLL, 16, 14 },     { DLT_LINUX_SLL2, 20, 0 },
	{ DLT_RAW, 0, NO_ETHERTYPE },  { DLT_IPV4, 0, NO_ETHERTYPE }, { DLT_IPV6, 0, NO_ETHERTYPE },
	{ DLT_NULL, 4, NO_ETHERTYPE }, { DLT_LOOP, 4, NO_ETHERTYPE },
};

static const struct link *find_link(int link_type)
{
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		if (links[i].type == link_type)
			return &links[i];
	return NULL;
}

bool is_known_link_type(int link_type)
{
	return find_link(link_type);
}

static unsigned int be16_at(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

/* Steps over a header, and returns where it is; NULL if it is cut off. */
static const uint8_t *pull(struct accel_shred_packet *frame, size_t size)
{
	if (frame->length < size)
		return NULL;
	frame->bytes += size;
	frame->length -= size;
	return frame->bytes - size;
}

/* Each of these steps over its header, and returns the IPPROTO_ value of what follows. */

static int after_ethertype(struct accel_shred_packet *frame, unsigned int ethertype)
{
	const uint8_t *tag;

	while ((ethertype == ETHERTYPE_VLAN || ethertype == ETHERTYPE_QINQ) &&
	       (tag = pull(frame, 4)))
		ethertype = be16_at(tag + 2);
	return ethertype == ETHERTYPE_IP || ethertype == ETHERTYPE_IPV6 ? IPPROTO_IPIP : OTHER;
}

static int after_ip(struct accel_shred_packet *frame)
{
	const unsigned int first = frame->length ? *frame->bytes : 0, size = 4 * (first & 0xf);
	const uint8_t *header;

	if (first >> 4 == 6) {
		header = pull(frame, IPV6_HEADER);
		return header ? header[6] : OTHER;
	}
	header = first >> 4 == 4 && size >= IPV4_HEADER ? pull(frame, size) : NULL;
	return header && !(be16_at(header + 6) & IPV4_FRAGMENT_OFFSET) ? header[9] : OTHER;
}

static int after_extension(struct accel_shred_packet *frame, int protocol)
{
	const uint8_t *header = pull(frame, 8);

	if (!header)
		return OTHER;
	if (protocol == IPPROTO_FRAGMENT)
		return be16_at(header + 2) & IPV6_FRAGMENT_OFFSET ? OTHER : header[0];
	return pull(frame, 8 * header[1]) ? header[0] : OTHER;
}

static int after_gre(struct accel_shred_packet *frame)
{
	const uint8_t *header = pull(frame, 4);

	if (!header || !pull(frame, 4 * __builtin_popcount(header[0] & GRE_OPTIONS)))
		return OTHER;
	return after_ethertype(frame, be16_at(header + 2));
}

bool find_udp_payload(int link_type, struct accel_shred_packet *frame)
{
	const struct link *link = find_link(link_type);
	const uint8_t *header = link ? pull(frame, link->header_size) : NULL;
	int protocol = IPPROTO_IPIP;

	if (!header)
		return false;
	if (link->ethertype_at != NO_ETHERTYPE)
		protocol = after_ethertype(frame, be16_at(header + link->ethertype_at));
	while (protocol != IPPROTO_UDP) {
		if (protocol == IPPROTO_IPIP || protocol == IPPROTO_IPV6)
			protocol = after_ip(frame);
		else if (protocol == IPPROTO_GRE)
			protocol = after_gre(frame);
		else if (protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
			 protocol == IPPROTO_DSTOPTS || protocol == IPPROTO_FRAGMENT)
			protocol = after_extension(frame, protocol);
		else
			return false;
	}
	header = pull(frame, UDP_HEADER);
	if (!header || be16_at(header + 4) < UDP_HEADER)
		return false;
	/* A frame may end with padding or a checksum. */
	frame->length = MIN(frame->length, be16_at(header + 4) - UDP_HEADER);
	return true;
}
