/* Mapping a model's file, and the files beside it that hold its weights. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "neocog/network/onnx/reader.h"

static neocog_status map_descriptor(ncg_onnx_reader *reader, int descriptor, const char *path,
                                    ncg_bytes *contents)
{
    struct stat about;
    if (fstat(descriptor, &about) != 0 || !S_ISREG(about.st_mode)) {
        return ncg_onnx_damaged(reader, "%s is not a plain file", path);
    }
    *contents = (ncg_bytes){(const uint8_t *)"", (size_t)about.st_size};
    if (contents->size == 0) {
        return NEOCOG_OK;
    }
    ncg_mapping *mapping = NCG_TAKE(reader->arena, ncg_mapping, 1);
    if (!mapping) {
        return ncg_fail_memory(reader->error);
    }
    contents->data = mmap(NULL, contents->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (contents->data == MAP_FAILED) {
        return ncg_fail_system(reader->error, path, "map it", errno);
    }
    *mapping = (ncg_mapping){contents->data, contents->size, reader->mappings};
    reader->mappings = mapping;
    return NEOCOG_OK;
}

static neocog_status map_file(ncg_onnx_reader *reader, const char *path, ncg_bytes *contents)
{
    /* Without O_NONBLOCK, a pipe in a file's place would hold us here. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return ncg_fail_system(reader->error, path, "open it", errno);
    }
    neocog_status status = map_descriptor(reader, descriptor, path, contents);
    close(descriptor);
    return status;
}

neocog_status ncg_onnx_open(ncg_onnx_reader *reader, const char *path, ncg_bytes *contents)
{
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode)) {
        reader->path = path;
        return map_file(reader, path, contents);
    }
    ncg_buffer buffer = {0};
    neocog_status status = ncg_read_file(path, NCG_MAX_ONNX_BYTES, &buffer, reader->error);
    if (status == NEOCOG_OK) {
        *contents =
            (ncg_bytes){ncg_arena_copy(reader->arena, buffer.data, buffer.size, 1), buffer.size};
        status = contents->data ? NEOCOG_OK : ncg_fail_memory(reader->error);
    }
    ncg_buffer_release(&buffer);
    return status;
}

/* Keeps the last slash. */
static void cut_to_folder(char *path)
{
    char *slash = strrchr(path, '/');
    *(slash ? slash + 1 : path) = '\0';
}

/* A model that is reached through a link has two folders: the link's, and the file's own. Each is
 * given without links, and ends in a slash. */
static neocog_status find_folders(ncg_onnx_reader *reader, char folders[2][PATH_MAX])
{
    char named[PATH_MAX];
    char resolved[PATH_MAX];
    NCG_TRY(ncg_join_path(named, "", reader->path, reader->error));
    cut_to_folder(named);
    if (!realpath(*named ? named : ".", resolved) || !realpath(reader->path, folders[1])) {
        return ncg_fail_system(reader->error, reader->path, "find its folder", errno);
    }
    cut_to_folder(folders[1]);
    return ncg_join_path(folders[0], resolved, "", reader->error);
}

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool leads_out(const char *location)
{
    return *location == '/' || begins_with(location, "../") || strstr(location, "/../");
}

static neocog_status outside(ncg_onnx_reader *reader, const char *location)
{
    return ncg_fail(reader->error, NEOCOG_ERROR_FORMAT,
                    "its file, %s, is outside the network's folder; export the network with its "
                    "weights beside it, and not behind a link",
                    location);
}

static neocog_status map_weights(ncg_onnx_reader *reader, const char *location, ncg_bytes *contents)
{
    if (leads_out(location)) {
        return outside(reader, location);
    }
    char folders[2][PATH_MAX];
    NCG_TRY(find_folders(reader, folders));
    for (int i = 0; i < 2; i++) {
        char path[PATH_MAX];
        char resolved[PATH_MAX];
        NCG_TRY(ncg_join_path(path, folders[i], location, reader->error));
        if (realpath(path, resolved)) {
            bool inside = begins_with(resolved, folders[0]) || begins_with(resolved, folders[1]);
            return inside ? map_file(reader, resolved, contents) : outside(reader, location);
        }
        if (errno != ENOENT) {
            return ncg_fail_system(reader->error, path, "open it", errno);
        }
    }
    return ncg_fail(reader->error, NEOCOG_ERROR_IO,
                    "its file, %s, is missing; put that in the network's folder", location);
}

static neocog_status find_weights(ncg_onnx_reader *reader, ncg_bytes location, ncg_bytes *contents)
{
    for (int i = reader->weight_file_count - 1; i >= 0; i--) {
        if (ncg_bytes_compare(reader->weight_files[i].location, location) == 0) {
            *contents = reader->weight_files[i].contents;
            return NEOCOG_OK;
        }
    }
    const char *name;
    NCG_TRY(ncg_onnx_keep_name(reader, location, &name));
    if (location.size == 0 || !ncg_bytes_are(location, name)) {
        return ncg_onnx_damaged(reader, "\"%s\" is no name for a file of weights",
                                ncg_onnx_label(location).text);
    }
    if (!reader->path) {
        return ncg_fail(reader->error, NEOCOG_ERROR_UNSUPPORTED,
                        "it lies in another file, %s; give the network by its path", name);
    }
    NCG_TRY(ncg_onnx_limit(reader, (size_t)reader->weight_file_count + 1, NCG_MAX_WEIGHT_FILES,
                           "files of weights"));
    if (!reader->weight_files) {
        reader->weight_files = NCG_TAKE(reader->arena, ncg_weight_file, NCG_MAX_WEIGHT_FILES);
    }
    if (!reader->weight_files) {
        return ncg_fail_memory(reader->error);
    }
    NCG_TRY(map_weights(reader, name, contents));
    reader->weight_files[reader->weight_file_count++] = (ncg_weight_file){location, *contents};
    return NEOCOG_OK;
}

static ncg_bytes entry_value(ncg_bytes tensor, const char *key)
{
    NCG_PB_EACH(entry, tensor, ONNX_TENSOR_EXTERNAL_ENTRY)
    {
        if (ncg_bytes_are(ncg_pb_bytes(entry, ONNX_ENTRY_KEY), key)) {
            return ncg_pb_bytes(entry, ONNX_ENTRY_VALUE);
        }
    }
    return (ncg_bytes){0};
}

/* No digits are 0. */
static bool parse_size(ncg_bytes digits, size_t *size)
{
    *size = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '9' || *size > SIZE_MAX / 100) {
            return false;
        }
        *size = *size * 10 + (size_t)(digits.data[i] - '0');
    }
    return true;
}

neocog_status ncg_onnx_external_data(ncg_onnx_reader *reader, ncg_bytes tensor, size_t size,
                                     ncg_bytes *data)
{
    size_t offset;
    size_t length;
    if (!parse_size(entry_value(tensor, "offset"), &offset) ||
        !parse_size(entry_value(tensor, "length"), &length) || (length != 0 && length != size)) {
        return ncg_onnx_damaged(reader, "its offset or length does not fit its %zu bytes", size);
    }
    ncg_bytes location = entry_value(tensor, "location");
    ncg_bytes file;
    NCG_TRY(find_weights(reader, location, &file));
    if (offset > file.size || size > file.size - offset) {
        return ncg_fail(reader->error, NEOCOG_ERROR_FORMAT,
                        "its file, %s, is cut short at %zu bytes; download or export it again",
                        ncg_onnx_label(location).text, file.size);
    }
    *data = (ncg_bytes){file.data + offset, size};
    return NEOCOG_OK;
}
