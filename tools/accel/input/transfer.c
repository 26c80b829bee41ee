// SPDX-License-Identifier: MIT
#include "input/transfer.h"

#include <accel/base.h>
#include <inttypes.h>

#define CURL_DISABLE_TYPECHECK /* its macros cannot call through a pointer */
#include <curl/curl.h>

#include "lazy.h"

/* clang-format off */
#define CURL_FUNCTIONS(X) \
	X(curl_easy_cleanup) X(curl_easy_init) X(curl_easy_setopt) X(curl_easy_strerror) \
	X(curl_global_init) X(curl_multi_add_handle) X(curl_multi_cleanup) X(curl_multi_info_read) \
	X(curl_multi_init) X(curl_multi_perform) X(curl_multi_poll) X(curl_multi_remove_handle) \
	X(curl_slist_append) X(curl_slist_free_all)
/* clang-format on */

LAZY_LIBRARY(libcurl, "libcurl.so.4", CURL_FUNCTIONS)

#define MAX_REDIRECTS 10L
#define RECEIVE_BUFFER (512L << 10)
#define POLL_MS 1000

/* Returns the value if @line is the header @name, which ends with its colon. */
static const char *value_of(const char *line, const char *name)
{
	size_t length = strlen(name);

	return strncasecmp(line, name, length) ? NULL : line + length + strspn(line + length, " ");
}

static size_t take_header(char *data, size_t one, size_t length, void *arg)
{
	struct reply_head *head = arg;
	char line[2 * VALIDATOR_SIZE];
	const char *value;

	snprintf(line, sizeof(line), "%.*s", (int)length, data);
	line[strcspn(line, "\r\n")] = '\0';
	if (value_of(line, "HTTP/")) {
		/* After a redirection, only the last reply counts. */
		*head = (struct reply_head){ .status = strtol(strchrnul(line, ' '), NULL, 10) };
	} else if ((value = value_of(line, "Content-Range:"))) {
		head->first = strtoull(strchrnul(value, ' '), NULL, 10);
		head->size = strchr(value, '/') ? strtoull(strchr(value, '/') + 1, NULL, 10) : 0;
	} else if ((value = value_of(line, "ETag:"))) {
		snprintf(head->etag, sizeof(head->etag), "%s", value);
	} else if ((value = value_of(line, "Last-Modified:"))) {
		snprintf(head->modified, sizeof(head->modified), "%s", value);
	} else if ((value = value_of(line, "Retry-After:"))) {
		head->retry_after = strtoul(value, NULL, 10);
	}
	return one * length;
}

static size_t take_body(char *data, size_t one, size_t length, void *arg)
{
	struct transfer *transfer = arg;
	size_t fits = MIN(length, transfer->room);

	if (fits)
		transfer->out = mempcpy(transfer->out, data, fits);
	transfer->room -= fits;
	bytes_append(&transfer->spare, data + fits, length - fits);
	return one * length;
}

static void start_libcurl(void)
{
	if (libcurl()->curl_global_init(CURL_GLOBAL_DEFAULT))
		die("cannot start libcurl");
}

#define SET(option, value) libcurl()->curl_easy_setopt(transfer->easy, option, value)

struct transfer *transfer_create(const char *url, const char *json, unsigned int timeout_seconds)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct transfer *transfer = xcalloc(1, sizeof(*transfer));
	const char *authorities = getenv("CURL_CA_BUNDLE");

	pthread_once(&once, start_libcurl);
	transfer->easy = must(libcurl()->curl_easy_init());
	transfer->multi = must(libcurl()->curl_multi_init());
	SET(CURLOPT_URL, url);
	SET(CURLOPT_USERAGENT, "accel/" ACCEL_VERSION);
	SET(CURLOPT_NOSIGNAL, 1L);
	SET(CURLOPT_FOLLOWLOCATION, 1L);
	SET(CURLOPT_MAXREDIRS, MAX_REDIRECTS);
	/* What was asked for over TLS never comes without it. */
	SET(CURLOPT_REDIR_PROTOCOLS_STR, value_of(url, "https:") ? "https" : "http,https");
	SET(CURLOPT_PROTOCOLS_STR, "http,https");
	if (authorities)
		SET(CURLOPT_CAINFO, authorities);
	SET(CURLOPT_CONNECTTIMEOUT, (long)timeout_seconds);
	SET(CURLOPT_LOW_SPEED_TIME, (long)timeout_seconds);
	SET(CURLOPT_LOW_SPEED_LIMIT, 1L);
	SET(CURLOPT_BUFFERSIZE, RECEIVE_BUFFER);
	SET(CURLOPT_HEADERFUNCTION, take_header);
	SET(CURLOPT_HEADERDATA, &transfer->head);
	SET(CURLOPT_WRITEFUNCTION, take_body);
	SET(CURLOPT_WRITEDATA, transfer);
	if (json) {
		transfer->headers =
			must(libcurl()->curl_slist_append(NULL, "Content-Type: application/json"));
		SET(CURLOPT_HTTPHEADER, transfer->headers);
		SET(CURLOPT_POSTFIELDS, json);
		SET(CURLOPT_POSTREDIR, (long)CURL_REDIR_POST_ALL);
	}
	return transfer;
}

static void drop_request(struct transfer *transfer)
{
	if (transfer->active)
		libcurl()->curl_multi_remove_handle(transfer->multi, transfer->easy);
	transfer->active = false;
}

void transfer_destroy(struct transfer *transfer)
{
	drop_request(transfer);
	libcurl()->curl_easy_cleanup(transfer->easy);
	libcurl()->curl_multi_cleanup(transfer->multi);
	libcurl()->curl_slist_free_all(transfer->headers);
	bytes_free(&transfer->spare);
	free(transfer);
}

static bool may_pass(CURLcode code)
{
	switch (code) {
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_CONNECT:
	case CURLE_SSL_CONNECT_ERROR:
	case CURLE_OPERATION_TIMEDOUT:
	case CURLE_SEND_ERROR:
	case CURLE_RECV_ERROR:
	case CURLE_GOT_NOTHING:
	case CURLE_PARTIAL_FILE:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		return true;
	default:
		return false;
	}
}

/* Takes what has arrived. */
static void advance(struct transfer *transfer)
{
	const CURLMsg *message;
	int count;

	if (libcurl()->curl_multi_perform(transfer->multi, &count))
		die("libcurl failed");
	message = libcurl()->curl_multi_info_read(transfer->multi, &count);
	if (!message)
		return;
	transfer->done = true;
	if (message->data.result) {
		set_error(transfer->error, "%s",
			  libcurl()->curl_easy_strerror(message->data.result));
		transfer->transient = may_pass(message->data.result);
	}
}

static bool has_news(const struct transfer *transfer)
{
	return transfer->done || transfer->spare_taken < transfer->spare.length;
}

bool transfer_wait(struct transfer *transfer, int timeout_ms)
{
	if (has_news(transfer))
		return true;
	transfer->spare.length = transfer->spare_taken = 0;
	libcurl()->curl_multi_poll(transfer->multi, NULL, 0, timeout_ms, NULL);
	advance(transfer);
	return has_news(transfer);
}

bool transfer_start(struct transfer *transfer, uint64_t offset, uint64_t count)
{
	char range[48];
	long status;

	drop_request(transfer);
	snprintf(range, sizeof(range), "%" PRIu64 "-%" PRIu64, offset, offset + count - 1);
	SET(CURLOPT_RANGE, count ? range : NULL);
	transfer->head = (struct reply_head){ .status = 0 };
	transfer->spare.length = transfer->spare_taken = 0;
	transfer->done = transfer->transient = false;
	*transfer->error = '\0';
	if (libcurl()->curl_multi_add_handle(transfer->multi, transfer->easy))
		must(NULL);
	transfer->active = true;
	while (!transfer_wait(transfer, POLL_MS))
		;
	status = transfer->head.status;
	if (status / 100 == 2 && (transfer->spare.length || !*transfer->error))
		return true;
	if (status / 100 > 3 || !*transfer->error) {
		snprintf(transfer->error, ERROR_SIZE, "HTTP status %ld", status);
		transfer->transient = status == 408 || status == 429 || status / 100 == 5;
	}
	return false;
}

size_t transfer_read(struct transfer *transfer, void *buffer, size_t count)
{
	/* The body goes straight to @buffer, unless some of it came earlier. */
	transfer->out = buffer;
	transfer->room = count;
	while (transfer->room == count && !transfer_wait(transfer, POLL_MS))
		;
	if (transfer->room < count) {
		count -= transfer->room;
	} else if ((count = MIN(count, transfer->spare.length - transfer->spare_taken))) {
		memcpy(buffer, transfer->spare.data + transfer->spare_taken, count);
		transfer->spare_taken += count;
	}
	transfer->room = 0;
	return count;
}
