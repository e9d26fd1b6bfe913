/* Hashing 22 MB takes longer than naming the faces in a photo, so a large file's SHA-256 is kept
 * in a record: the file's device, inode, size and times, and then the hash. Any write moves the
 * change time, which no program can set back, and so outdates the record. */
#include "neocog/fetch/cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

enum {
    LEAST_REMEMBERED_BYTES = 1 << 20,
    RECORDS = 251, /* files share so many, which bounds the folder */
    /* A file this young might be written again within one tick of its file system's clock. */
    SETTLING_SECONDS = 3,
    RECORD_BYTES = 256,
    HASH_DIGITS = sizeof(ncg_hash) - 1
};

bool ncg_cache_folder(const char *name, char folder[PATH_MAX])
{
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    /* The XDG specification has a relative path ignored. */
    if (cache && cache[0] == '/') {
        return snprintf(folder, PATH_MAX, "%s/%s", cache, name) < PATH_MAX;
    }
    return home && home[0] && snprintf(folder, PATH_MAX, "%s/.cache/%s", home, name) < PATH_MAX;
}

typedef struct {
    char folder[PATH_MAX], path[PATH_MAX];
    char text[RECORD_BYTES]; /* up to the hash */
} hash_record;

/* False if such a file has no record. */
static bool record_for(const struct stat *file, hash_record *record)
{
    snprintf(record->text, sizeof record->text, "%ju %ju %jd %jd.%09ld %jd.%09ld ",
             (uintmax_t)file->st_dev, (uintmax_t)file->st_ino, (intmax_t)file->st_size,
             (intmax_t)file->st_mtime, file->st_mtim.tv_nsec, (intmax_t)file->st_ctime,
             file->st_ctim.tv_nsec);
    return file->st_size >= LEAST_REMEMBERED_BYTES &&
           time(NULL) - file->st_ctime >= SETTLING_SECONDS &&
           ncg_cache_folder("neocog-checksums", record->folder) &&
           snprintf(record->path, PATH_MAX, "%s/%d", record->folder,
                    (int)(file->st_ino % RECORDS)) < PATH_MAX;
}

static bool recall(const hash_record *record, ncg_hash *hash)
{
    ncg_buffer kept = {0};
    ncg_error ignored;
    size_t length = strlen(record->text);
    bool found = ncg_read_regular(record->path, RECORD_BYTES, &kept, &ignored) == NEOCOG_OK &&
                 kept.size == length + HASH_DIGITS &&
                 memcmp(kept.data, record->text, length) == 0 &&
                 strspn((const char *)kept.data + length, "0123456789abcdef") == HASH_DIGITS;
    if (found) {
        memcpy(hash->text, kept.data + length, sizeof hash->text);
    }
    ncg_buffer_release(&kept);
    return found;
}

/* Where the cache cannot be written, each run hashes the file. */
static void remember(const hash_record *record, const ncg_hash *hash)
{
    char text[RECORD_BYTES + sizeof *hash];
    ncg_error ignored;
    snprintf(text, sizeof text, "%s%s", record->text, hash->text);
    if (ncg_make_folders(record->folder, &ignored) == NEOCOG_OK) {
        ncg_write_file(record->path, text, strlen(text), &ignored);
    }
}

/* These two return 0 or an errno value. */
static int hash_contents(int descriptor, ncg_hash *hash)
{
    ncg_sha256 sum = ncg_sha256_start();
    uint8_t piece[1 << 15];
    for (ssize_t count; (count = read(descriptor, piece, sizeof piece)) != 0;) {
        if (count > 0) {
            ncg_sha256_add(&sum, piece, (size_t)count);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    *hash = ncg_sha256_finish(&sum);
    return 0;
}

static int hash_or_recall(int descriptor, ncg_hash *hash)
{
    struct stat about;
    hash_record record;
    bool has_record = fstat(descriptor, &about) == 0 && record_for(&about, &record);
    if (has_record && recall(&record, hash)) {
        return 0;
    }
    int code = hash_contents(descriptor, hash);
    if (has_record && code == 0) {
        remember(&record, hash);
    }
    return code;
}

neocog_status ncg_hash_file(const char *path, ncg_hash *hash, ncg_error *error)
{
    int descriptor = ncg_open_regular(path);
    if (descriptor < 0) {
        return ncg_fail_system(error, path, "open it", errno);
    }
    int code = hash_or_recall(descriptor, hash);
    close(descriptor);
    return code == 0 ? NEOCOG_OK : ncg_fail_system(error, path, "read it", code);
}
