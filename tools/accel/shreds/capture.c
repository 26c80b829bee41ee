// SPDX-License-Identifier: MIT
/* Captures in pcap and pcapng. */
#include <inttypes.h>
#include <pcap/pcap.h>

#include "lazy.h"
#include "shreds/capture_scan.h"
#include "shreds/udp.h"

/* clang-format off */
#define PCAP_FUNCTIONS(X) \
	X(pcap_close) X(pcap_datalink) X(pcap_datalink_val_to_description_or_dlt) \
	X(pcap_file) X(pcap_fopen_offline) X(pcap_geterr) X(pcap_is_swapped) X(pcap_minor_version) \
	X(pcap_next_ex) X(pcap_snapshot)
/* clang-format on */

/* Debian keeps an older name than upstream's, so the build reads it from the library. */
LAZY_LIBRARY(libpcap, PCAP_SONAME, PCAP_FUNCTIONS)

#define PCAPNG_MAGIC "\n\r\r\n"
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
	return !memcmp(input->next, PCAPNG_MAGIC, 4) &&
	       (!memcmp(input->next + 8, "\x4d\x3c\x2b\x1a", 4) ||
		!memcmp(input->next + 8, "\x1a\x2b\x3c\x4d", 4));
}

static ssize_t read_stream(void *input, char *buffer, size_t count)
{
	return input_read(input, buffer, count);
}

static int seek_stream(void *input, off64_t *offset, int whence)
{
	if (whence == SEEK_CUR)
		*offset += (off64_t)input_offset(input);
	input_seek(input, *offset);
	return 0;
}

/* Takes over from libpcap for as long as it can, and returns the number of the next packet. */
static uint64_t scan_ahead(struct collection *collection, struct input *input, pcap_t *capture,
			   bool is_pcapng, uint64_t number)
{
	const struct capture_form form = { is_pcapng, libpcap()->pcap_datalink(capture),
					   libpcap()->pcap_snapshot(capture) };
	struct packet_origin next = { .path = input->path, .number = number };
	FILE *stream = libpcap()->pcap_file(capture);

	if (!input->seekable || input->remote || libpcap()->pcap_is_swapped(capture) ||
	    (!is_pcapng && libpcap()->pcap_minor_version(capture) != PCAP_VERSION_MINOR) ||
	    !(next.file = spool_keep_file(collection->spool, input)))
		return number;
	next.offset = ftello(stream);
	scan_capture(collection, form, &next);
	fseeko(stream, (off_t)next.offset, SEEK_SET);
	return next.number;
}

static void collect_frames(struct collection *collection, struct input *input, pcap_t *capture,
			   bool is_pcapng)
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
	for (;;) {
		struct accel_shred_packet frame;
		struct pcap_pkthdr *header;
		int result = libpcap()->pcap_next_ex(capture, &header, &frame.bytes);

		if (result == PCAP_ERROR)
			input_fail(input, "packet %" PRIu64 ": %s", origin.number,
				   libpcap()->pcap_geterr(capture));
		if (result != 1)
			return;
		frame.length = header->caplen;
		collect_frame(collection, link_type, frame, origin);
		/* By the first packet, libpcap has read the blocks that describe the capture. */
		if (origin.number++ == 1)
			origin.number =
				scan_ahead(collection, input, capture, is_pcapng, origin.number);
	}
}

void collect_capture(struct collection *collection, struct input *input)
{
	FILE *stream = must(fopencookie(
		input, "r", (cookie_io_functions_t){ .read = read_stream, .seek = seek_stream }));
	const bool is_pcapng = input_byte(input) == *PCAPNG_MAGIC;
	char error[PCAP_ERRBUF_SIZE], *buffer = must(malloc(STREAM_BUFFER));
	pcap_t *capture;

	setvbuf(stream, buffer, _IOFBF, STREAM_BUFFER);
	capture = libpcap()->pcap_fopen_offline(stream, error);
	if (capture) {
		const uint64_t before = collection->shreds;

		collect_frames(collection, input, capture, is_pcapng);
		if (collection->shreds == before)
			input_fail(input, "is a capture with no shred in it");
		libpcap()->pcap_close(capture);
	} else {
		input_fail(input, "%s", error);
		fclose(stream);
	}
	free(buffer);
}
