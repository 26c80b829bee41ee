// SPDX-License-Identifier: MIT
/* Captures in pcap and pcapng. */
#include <inttypes.h>
#include <pcap/pcap.h>

#include "lazy.h"
#include "shreds/collection.h"
#include "shreds/udp.h"

/* clang-format off */
#define PCAP_FUNCTIONS(X) \
	X(pcap_close) X(pcap_datalink) X(pcap_datalink_val_to_description_or_dlt) \
	X(pcap_fopen_offline) X(pcap_geterr) X(pcap_next_ex)
/* clang-format on */

/* Debian keeps an older name than upstream's, so the build reads it from the library. */
LAZY_LIBRARY(libpcap, PCAP_SONAME, PCAP_FUNCTIONS)

#define MAGIC_SIZE 12
#define STREAM_BUFFER (64 << 10)

/* A shred starts with random bytes, so the version or the byte order is matched too. */
bool looks_like_capture(struct input *input)
{
	static const char *const pcap[] = { "\xd4\xc3\xb2\xa1\2\0", "\xa1\xb2\xc3\xd4\0\2",
					    "\x4d\x3c\xb2\xa1\2\0", "\xa1\xb2\x3c\x4d\0\2" };

	if (input_peek(input, MAGIC_SIZE) < MAGIC_SIZE)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(pcap); i++)
		if (!memcmp(input->next, pcap[i], 6))
			return true;
	return !memcmp(input->next, "\n\r\r\n", 4) &&
	       (!memcmp(input->next + 8, "\x4d\x3c\x2b\x1a", 4) ||
		!memcmp(input->next + 8, "\x1a\x2b\x3c\x4d", 4));
}

static ssize_t read_stream(void *input, char *buffer, size_t count)
{
	return input_read(input, buffer, count);
}

static void collect_frames(struct collection *collection, struct input *input, pcap_t *capture)
{
	const int link_type = libpcap()->pcap_datalink(capture);
	struct packet_origin origin = { .path = input->path, .number = 1 };

	if (!is_known_link_type(link_type)) {
		input_fail(
			input,
			"has the link type '%s'; accel reads Ethernet, Linux cooked, loopback and raw IP",
			libpcap()->pcap_datalink_val_to_description_or_dlt(link_type));
		return;
	}
	for (;; origin.number++) {
		struct accel_shred_packet frame;
		struct pcap_pkthdr *header;
		int result = libpcap()->pcap_next_ex(capture, &header, &frame.bytes);

		if (result == PCAP_ERROR)
			input_fail(input, "packet %" PRIu64 ": %s", origin.number,
				   libpcap()->pcap_geterr(capture));
		if (result != 1)
			return;
		frame.length = header->caplen;
		if (!find_udp_payload(link_type, &frame) ||
		    !collect_packet(collection, frame, origin))
			collection->other_packets++;
	}
}

void collect_capture(struct collection *collection, struct input *input)
{
	FILE *stream =
		must(fopencookie(input, "r", (cookie_io_functions_t){ .read = read_stream }));
	char error[PCAP_ERRBUF_SIZE], *buffer = must(malloc(STREAM_BUFFER));
	pcap_t *capture;

	setvbuf(stream, buffer, _IOFBF, STREAM_BUFFER);
	capture = libpcap()->pcap_fopen_offline(stream, error);
	if (capture) {
		const uint64_t before = collection->shreds;

		collect_frames(collection, input, capture);
		if (collection->shreds == before)
			input_fail(input, "is a capture with no shred in it");
		libpcap()->pcap_close(capture);
	} else {
		input_fail(input, "%s", error);
		fclose(stream);
	}
	free(buffer);
}
