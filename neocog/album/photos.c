/* Which photo each file holds. A photo is known by its size and a hash of its bytes.
 *
 * The hash need not withstand an attacker, and must cost little beside decoding, so it is not
 * SHA-256. Four lanes each take in every fourth word of the file, by steps that can be reversed,
 * and are stirred together after each block. Albums hold these hashes: the function may never
 * change. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neocog/album/album.h"

enum { LANES = 4, ROW_BYTES = LANES * sizeof(uint64_t), BLOCK_BYTES = 1 << 16 };

static uint64_t mix(uint64_t word)
{
    word *= 0x9e3779b97f4a7c15U;
    word ^= word >> 32;
    word *= 0xd6e8feb86659fd93U;
    return word ^ word >> 29;
}

static ncg_file_state state_from(const struct stat *about)
{
    uint64_t stamp = mix((uint64_t)about->st_mtim.tv_sec);
    stamp = mix(stamp + (uint64_t)about->st_mtim.tv_nsec);
    /* An editor may keep the time of modification, but it cannot keep this one. */
    stamp = mix(stamp + (uint64_t)about->st_ctim.tv_sec);
    stamp = mix(stamp + (uint64_t)about->st_ctim.tv_nsec);
    return (ncg_file_state){about->st_size, (int64_t)(stamp >> 16), about->st_mtim.tv_sec};
}

int ncg_file_state_of(const char *path, ncg_file_state *state)
{
    struct stat about;
    if (stat(path, &about) != 0) {
        return errno;
    }
    *state = state_from(&about);
    return S_ISREG(about.st_mode) ? 0 : NCG_NOT_A_FILE;
}

/* The block has room to be padded to whole rows. */
static void take_block(uint64_t lanes[LANES], uint8_t *block, size_t size)
{
    memset(block + size, 0, (ROW_BYTES - size % ROW_BYTES) % ROW_BYTES);
    for (size_t at = 0; at < size; at += ROW_BYTES) {
        uint64_t words[LANES];
        memcpy(words, block + at, sizeof words);
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] = mix(lanes[lane] ^ words[lane]);
        }
    }
    for (int i = 0; i < 2 * LANES; i++) {
        lanes[(i + 1) % LANES] += mix(lanes[i % LANES]);
    }
}

static int hash_descriptor(int descriptor, ncg_file_state state, ncg_content_hash *hash)
{
    uint64_t lanes[LANES] = {1, 2, 3, 4};
    uint8_t block[BLOCK_BYTES];
    size_t size = 0;
    for (ssize_t got = 1; got != 0;) {
        got = read(descriptor, block + size, sizeof block - size);
        if (got < 0 && errno != EINTR) {
            return errno;
        }
        size += (size_t)NCG_MAX(got, 0);
        if (got == 0 || size == sizeof block) {
            take_block(lanes, block, size);
            size = 0;
        }
    }
    memcpy(hash->bytes, lanes, sizeof hash->bytes);
    struct stat about;
    if (fstat(descriptor, &about) != 0) {
        return errno;
    }
    ncg_file_state now = state_from(&about);
    return now.size == state.size && now.stamp == state.stamp ? 0 : ESTALE;
}

int ncg_hash_content(const char *path, ncg_file_state state, ncg_content_hash *hash)
{
    int descriptor = ncg_open_regular(path);
    if (descriptor < 0) {
        return errno;
    }
    int code = hash_descriptor(descriptor, state, hash);
    close(descriptor);
    return code;
}

int64_t ncg_find_content(neocog_album *album, int64_t size, const ncg_content_hash *hash)
{
    return ncg_sql(album, "SELECT id FROM photos WHERE size = ?1 AND hash = ?2", ncg_integer(size),
                   ncg_blob(hash, sizeof *hash))
        .value;
}

void ncg_refresh_photo(neocog_album *album, int64_t photo)
{
    ncg_sql_value id = ncg_integer(photo);
    int64_t file = ncg_sql(album,
                           "SELECT id FROM files WHERE photo = ?1 AND error IS NULL "
                           "ORDER BY away, id LIMIT 1",
                           id)
                       .value;
    if (ncg_sql(album,
                "UPDATE photos SET file = ?2, "
                "  gone = CASE WHEN ?2 IS NULL THEN strftime('%s', 'now') END "
                "WHERE id = ?1 AND file IS NOT ?2",
                id, ncg_id(file))
            .changes) {
        ncg_sql(album,
                "UPDATE faces SET present = ?2, fresh = max(fresh," SQL_AWAITS_SUGGESTION ") "
                "WHERE photo = ?1 AND present != ?2",
                id, ncg_integer(file != 0));
    }
}

void ncg_store_file(neocog_album *album, const char *path, ncg_file_state state, int64_t photo,
                    const char *error)
{
    int64_t before =
        ncg_sql(album, "SELECT photo FROM files WHERE path = ?1", ncg_text(path)).value;
    ncg_sql(album,
            "INSERT INTO files (path, photo, error, size, stamp) VALUES (?1, ?2, ?3, ?4, ?5) "
            "ON CONFLICT (path) DO UPDATE SET photo = coalesce(?2, photo), error = ?3, size = ?4, "
            "  stamp = ?5, away = 0, tags_stamp = tags_stamp * (photo IS ?2)",
            ncg_text(path), ncg_id(photo), ncg_text(error), ncg_integer(state.size),
            ncg_integer(state.stamp));
    if (before && before != photo) {
        ncg_refresh_photo(album, before);
    }
    if (photo) {
        ncg_refresh_photo(album, photo);
    }
}

void ncg_remove_file(neocog_album *album, int64_t file)
{
    int64_t photo =
        ncg_sql(album, "SELECT photo FROM files WHERE id = ?1", ncg_integer(file)).value;
    ncg_sql(album, "DELETE FROM files WHERE id = ?1", ncg_integer(file));
    ncg_refresh_photo(album, photo);
}

int64_t ncg_insert_box(neocog_album *album, int64_t photo, neocog_box box)
{
    return ncg_sql(
               album,
               "INSERT INTO faces (place, id, photo, x, y, width, height, state, detected, taken) "
               "SELECT" SQL_NEW_FACE "?1, ?2, ?3, ?4, ?5," SQL_WITHDRAWN ", 0," SQL_TAKEN
               "FROM photos WHERE id = ?1",
               ncg_integer(photo), ncg_integer(box.x), ncg_integer(box.y), ncg_integer(box.width),
               ncg_integer(box.height))
        .id;
}
