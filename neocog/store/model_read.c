/* Loading a model file. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/checksum.h"
#include "neocog/store/reader.h"

static neocog_status cut_short(const char *path, ncg_error *error)
{
    return ncg_fail(error, NEOCOG_ERROR_FORMAT, "%s: the model file is cut short; " NCG_REMEDY,
                    path);
}

static neocog_status read_header(FILE *file, const char *path, ncg_model_header *header,
                                 ncg_error *error)
{
    size_t count = fread(header, 1, sizeof *header, file);
    if (ferror(file)) {
        return ncg_fail_system(error, path, "read it", errno);
    }
    if (count == 0 ||
        memcmp(header->magic, NCG_MODEL_MAGIC, NCG_MIN(count, sizeof header->magic)) != 0) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: %snot a neocog model; give a file that `train` wrote, or a Delphi "
                        "repository's folder",
                        path, count == 0 ? "empty, so " : "");
    }
    if (count < sizeof *header) {
        return cut_short(path, error);
    }
    if (header->version < 1 || header->version > NCG_LATEST_VERSION) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: the model has format version %" PRIu32
                        ", and this neocog reads up to version %d; use a later neocog",
                        path, header->version, NCG_LATEST_VERSION);
    }
    struct stat about;
    if (fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode) &&
        (uint64_t)about.st_size - sizeof *header < header->body_bytes) {
        return cut_short(path, error);
    }
    if (header->body_bytes > NCG_MAX_MODEL_BYTES) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                        "%s: the model is past the limit of 8 GB; " NCG_REMEDY, path);
    }
    return NEOCOG_OK;
}

static neocog_status read_body(FILE *file, const char *path, const ncg_model_header *header,
                               uint8_t *body, ncg_error *error)
{
    if (fread(body, 1, header->body_bytes, file) < header->body_bytes) {
        return ferror(file) ? ncg_fail_system(error, path, "read it", errno)
                            : cut_short(path, error);
    }
    if (fgetc(file) != EOF || ncg_crc32(0, body, header->body_bytes) != header->checksum) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: the model file was altered or damaged, for its checksum or its length "
                        "does not match; " NCG_REMEDY,
                        path);
    }
    return NEOCOG_OK;
}

neocog_status ncg_model_read(const char *path, neocog_model *model, ncg_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return ncg_fail_system(error, path, "open the model", errno);
    }
    ncg_model_header header;
    uint8_t *body = NULL;
    neocog_status status = read_header(file, path, &header, error);
    if (status == NEOCOG_OK) {
        body = malloc(header.body_bytes + 1);
        ncg_note_refused(body ? 0 : header.body_bytes);
        status = body ? read_body(file, path, &header, body, error) : ncg_fail_memory(error);
    }
    fclose(file);
    if (status == NEOCOG_OK) {
        status = (header.version == 1 ? ncg_model_parse : ncg_model_parse_sections)(
            body, header.body_bytes, path, model, error);
    }
    free(body);
    return status;
}
