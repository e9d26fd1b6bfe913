/* The file of a saved network, which docs/classic.md lays out. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "neocog/classic/network.h"
#include "neocog/store/reader.h"

enum { VERSION = 1, MAGIC_BYTES = 8, MAX_ENTRIES = 1024, MAX_NAME_BYTES = 64 };
#define MAX_FILE_BYTES ((size_t)2 << 30)

static const char MAGIC[MAGIC_BYTES] = "NCGCLAS\n";

/* Without `bytes` it only counts. */
typedef struct {
    uint8_t *bytes;
    size_t size;
} writer;

static void put(writer *self, const void *bytes, size_t count)
{
    if (self->bytes) {
        memcpy(self->bytes + self->size, bytes, count);
    }
    self->size += count;
}

static void put_count(writer *self, size_t count)
{
    put(self, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
}

static void put_text(writer *self, const char *text)
{
    put(self, text, strlen(text) + 1);
}

static size_t compose(const neocog_classic *network, writer self)
{
    put(&self, MAGIC, MAGIC_BYTES);
    put_count(&self, VERSION);
    put_text(&self, network->kind->name);
    for (const ncg_classic_entry *entry = network->entries; entry; entry = entry->next) {
        if (entry->keeping == NCG_NOT_SAVED) {
            continue;
        }
        put_text(&self, entry->name);
        put_count(&self, entry->rows);
        put_count(&self, entry->columns);
        for (size_t i = 0; entry->texts && i < entry->rows; i++) {
            put_text(&self, entry->texts[i]);
        }
        if (entry->values) {
            put(&self, entry->values, entry->rows * entry->columns * sizeof(float));
        }
    }
    put_count(&self, self.bytes ? ncg_crc32(0, self.bytes, self.size) : 0);
    return self.size;
}

size_t neocog_classic_to_bytes(const neocog_classic *network, void *bytes, size_t room)
{
    size_t size = compose(network, (writer){0});
    return bytes && size <= room ? compose(network, (writer){.bytes = bytes}) : size;
}

neocog_status neocog_classic_save(neocog_context *context, const neocog_classic *network,
                                  const char *path)
{
    ncg_error *error = &context->error;
    size_t size = compose(network, (writer){0});
    if (!network->kind->check || size > MAX_FILE_BYTES) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED, "%s: a network of %s cannot be saved",
                        path, network->kind->check ? "more than 2 GiB" : "this kind");
    }
    uint8_t *bytes = malloc(size);
    ncg_output output;
    neocog_status status = bytes ? ncg_output_open(&output, path, error) : ncg_fail_memory(error);
    if (status == NEOCOG_OK) {
        ncg_output_write(&output, bytes, compose(network, (writer){.bytes = bytes}));
        status = ncg_output_sync(&output, error);
        if (status == NEOCOG_OK) {
            status = ncg_finish_output(context, &output);
        } else {
            ncg_output_discard(&output);
        }
    }
    free(bytes);
    return status;
}

static void get_entry(ncg_reader *self, neocog_classic *network)
{
    const char *name = ncg_get_text(self, MAX_NAME_BYTES);
    size_t rows = ncg_get_count(self, UINT32_MAX, "");
    size_t columns = ncg_get_count(self, UINT32_MAX, "");
    ncg_require(self,
                columns > 0 ? rows * columns <= self->left / sizeof(float)
                            : rows <= NCG_MIN(self->left, (size_t)NCG_MAX_TABLE_COLUMNS),
                "an array is too long");
    if (self->fault) {
        return;
    }
    if (columns > 0) {
        float *values = ncg_classic_add(network, name, rows, columns, NCG_SAVED);
        for (size_t i = 0; values && i < rows * columns; i++) {
            ncg_get(self, &values[i], 1, sizeof *values);
            ncg_require(self, isfinite(values[i]), "a number is NaN or infinite");
        }
        return;
    }
    const char **texts = NCG_TAKE(&network->arena, const char *, rows);
    for (size_t i = 0; texts && i < rows; i++) {
        texts[i] = ncg_get_text(self, MAX_FILE_BYTES);
    }
    ncg_classic_add_texts(network, name, texts, texts ? rows : 0);
}

static neocog_status parse(neocog_context *context, const char *path, const uint8_t *bytes,
                           size_t size, neocog_classic **network)
{
    ncg_error *error = &context->error;
    uint32_t checksum;
    if (size < MAGIC_BYTES + 2 * sizeof checksum || memcmp(bytes, MAGIC, MAGIC_BYTES) != 0) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: not a classic network; give a file that `neocog classic` saved", path);
    }
    size -= sizeof checksum;
    memcpy(&checksum, bytes + size, sizeof checksum);
    ncg_reader reader = {.next = bytes + MAGIC_BYTES, .left = size - MAGIC_BYTES};
    uint32_t version = ncg_get_count(&reader, UINT32_MAX, "");
    if (version != VERSION) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: it is of version %u, and this neocog reads %d; use a newer one", path,
                        version, VERSION);
    }
    ncg_require(&reader, checksum == ncg_crc32(0, bytes, size), "its checksum is wrong");
    const char *name = ncg_get_text(&reader, MAX_NAME_BYTES);
    const ncg_classic_kind *kind = ncg_classic_kind_named(name);
    if (!reader.fault && !(kind && kind->check)) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: this neocog reads no network of the kind \"%.60s\"; use a newer one",
                        path, name);
    }
    NCG_TRY(ncg_classic_begin(context, kind, network));
    for (int i = 0; i < MAX_ENTRIES && reader.left > 0 && !reader.fault; i++) {
        get_entry(&reader, *network);
    }
    if ((*network)->arena.failed) {
        return ncg_classic_end(context, NEOCOG_OK, network);
    }
    if (!reader.fault && kind) {
        ncg_require(&reader, kind->check(*network), "its arrays do not fit each other");
    }
    return ncg_classic_end(context, ncg_finish_reading(&reader, path, error), network);
}

neocog_status neocog_classic_from_bytes(neocog_context *context, const void *bytes, size_t size,
                                        neocog_classic **network)
{
    *network = NULL;
    return parse(context, "the bytes", bytes, bytes ? size : 0, network);
}

neocog_status neocog_classic_load(neocog_context *context, const char *path,
                                  neocog_classic **network)
{
    *network = NULL;
    ncg_buffer file = {0};
    neocog_status status = ncg_read_file(path, MAX_FILE_BYTES, &file, &context->error);
    if (status == NEOCOG_OK) {
        status = parse(context, path, file.data, file.size, network);
    }
    ncg_buffer_release(&file);
    return status;
}
