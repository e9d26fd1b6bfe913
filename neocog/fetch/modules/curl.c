/* Downloading by libcurl, which heeds the environment's proxies and checks certificates, and
 * unpacking by libbz2 as the bytes arrive. */
#include <bzlib.h>
#include <curl/curl.h>
#include <pthread.h>
#include <stdio.h>

#include "neocog/fetch/modules/download.h"

enum { MAX_REDIRECTS = 10, CONNECT_SECONDS = 30, STALLED_SECONDS = 60 };

/* Parallel packers write a stream for each 100 kB or more. Even an empty one is slow to set up. */
enum { MAX_STREAMS = 1024 };

typedef struct {
    const ncg_download *download;
    size_t received;
    bool packed;
    int streams;    /* that have ended */
    bool in_stream; /* `unpacker` is set up, and has not seen the end of its stream */
    bz_stream unpacker;
    const char *fault; /* of the packing */
} transfer;

static bool unpack(transfer *self, char *bytes, size_t count)
{
    bz_stream *stream = &self->unpacker;
    stream->next_in = bytes;
    stream->avail_in = (unsigned)count;
    do {
        if (self->received > self->download->packed_limit || self->streams == MAX_STREAMS) {
            self->fault = "the answer is too long";
            return false;
        }
        if (!self->in_stream && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK) {
            self->fault = "there is no memory to unpack it";
            return false;
        }
        self->in_stream = true;
        char piece[1 << 15];
        stream->next_out = piece;
        stream->avail_out = sizeof piece;
        int outcome = BZ2_bzDecompress(stream);
        if (outcome != BZ_OK && outcome != BZ_STREAM_END) {
            self->fault = outcome == BZ_MEM_ERROR ? "there is no memory to unpack it"
                                                  : "its bzip2 packing is damaged";
            return false;
        }
        if (!self->download->take(self->download->user, piece, sizeof piece - stream->avail_out)) {
            return false;
        }
        if (outcome == BZ_STREAM_END) {
            BZ2_bzDecompressEnd(stream);
            self->in_stream = false;
            self->streams++;
        }
    } while (stream->avail_in > 0 || (self->in_stream && stream->avail_out == 0));
    return true;
}

static size_t on_bytes(char *bytes, size_t size, size_t count, void *user)
{
    transfer *self = user;
    const ncg_download *download = self->download;
    count *= size;
    if (count == 0) {
        return 0;
    }
    /* bzip2 begins with "BZh", and no network's file with a B. */
    if (self->received == 0) {
        self->packed = download->may_be_packed && bytes[0] == 'B';
    }
    self->received += count;
    if (!self->packed) {
        return download->take(download->user, bytes, count) ? count : 0;
    }
    return unpack(self, bytes, count) ? count : 0;
}

static int on_progress(void *user, curl_off_t total, curl_off_t done, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)total, (void)done, (void)to_send, (void)sent;
    const ncg_download *download = ((transfer *)user)->download;
    return !download->take(download->user, "", 0);
}

static CURLcode perform(CURL *curl, transfer *self, char message[CURL_ERROR_SIZE])
{
    /* This holds for redirects too, so that no server can point at a file of the user's. */
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    CURLcode code = curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    CURLcode code =
        curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(curl, CURLOPT_URL, self->download->address);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "neocog");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALLED_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, message);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    return code == CURLE_OK ? curl_easy_perform(curl) : code;
}

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static bool get(const ncg_download *download, char cause[NCG_CAUSE_BYTES])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    transfer self = {.download = download};
    char message[CURL_ERROR_SIZE] = "";
    CURL *curl = curl_easy_init();
    CURLcode code = curl ? perform(curl, &self, message) : CURLE_FAILED_INIT;
    curl_easy_cleanup(curl);
    if (self.in_stream) {
        BZ2_bzDecompressEnd(&self.unpacker);
    }
    if (self.in_stream && code == CURLE_OK) {
        self.fault = "its bzip2 packing is cut short";
    }
    const char *from_curl = message[0] ? message : curl_easy_strerror(code);
    snprintf(cause, NCG_CAUSE_BYTES, "%s", self.fault ? self.fault : from_curl);
    return code == CURLE_OK && !self.fault;
}

NCG_MODULE_TABLE ncg_downloader neocog_module = {{NCG_DOWNLOADER_VERSION, "libcurl and libbz2"},
                                                 get};
