#include "neocog/album/copies.h"

#include <stdlib.h>
#include <string.h>

enum { HASHES_PER_COMMIT = 256 };

static ncg_album_file *chosen_file(const ncg_chooser *self, size_t index)
{
    return &self->inventory->files[self->chosen[index]];
}

static int by_content(const void *first, const void *second, void *files)
{
    size_t i = *(const size_t *)first;
    size_t k = *(const size_t *)second;
    const ncg_album_file *a = (const ncg_album_file *)files + i;
    const ncg_album_file *b = (const ncg_album_file *)files + k;
    int order = (a->state.size > b->state.size) - (a->state.size < b->state.size);
    order = order ? order : memcmp(&a->hash, &b->hash, sizeof a->hash);
    return order ? order : (i > k) - (i < k);
}

/* The files that are not stored yet, with those that may be copies of each other side by side. */
static void choose_new(ncg_chooser *self)
{
    self->chosen_count = 0;
    for (size_t i = 0; i < self->inventory->count; i++) {
        if (self->inventory->files[i].fate == NCG_FILE_NEW) {
            self->chosen[self->chosen_count++] = i;
        }
    }
    qsort_r(self->chosen, self->chosen_count, sizeof *self->chosen, by_content,
            self->inventory->files);
}

/* Of the new files, it leaves chosen those that have the size of a photo or of each other. */
static neocog_status choose_possible_copies(ncg_chooser *self)
{
    choose_new(self);
    NCG_TRY(ncg_sql_begin(self->context, self->album, NCG_READING));
    size_t kept = 0;
    int64_t last_size = -1;
    for (size_t i = 0; i < self->chosen_count; i++) {
        int64_t size = chosen_file(self, i)->state.size;
        if (size == last_size ||
            (i + 1 < self->chosen_count && size == chosen_file(self, i + 1)->state.size) ||
            ncg_sql(self->album, "SELECT 1 FROM photos WHERE size = ?1", ncg_integer(size)).value) {
            self->chosen[kept++] = self->chosen[i];
        }
        last_size = size;
    }
    self->chosen_count = kept;
    return ncg_sql_end(self->album, NEOCOG_OK);
}

typedef struct {
    const ncg_chooser *scan;
    size_t first;
} hashing;

/* An ncg_task. */
static void hash_file(void *shared, size_t index, int worker)
{
    (void)worker;
    const hashing *job = shared;
    ncg_album_file *file = chosen_file(job->scan, job->first + index);
    file->hashed = file->hashed || ncg_hash_content(file->path, file->state, &file->hash) == 0;
}

/* If an edit has been reverted, the photo's faces went to the edited one, and decoding it brings
 * them back. */
static void link_file(neocog_album *album, ncg_album_file *file)
{
    int64_t photo = file->hashed ? ncg_find_content(album, file->state.size, &file->hash) : 0;
    if (photo && !ncg_sql(album,
                          "SELECT 1 FROM photos, files "
                          "WHERE photos.id = ?1 AND stale AND path = ?2 AND photo != ?1",
                          ncg_integer(photo), ncg_text(file->path))
                      .value) {
        ncg_store_file(album, file->path, file->state, photo, NULL);
        file->fate = NCG_FILE_MOVED;
        file->tags_are_old = file->tags_stamp != 0;
    }
}

neocog_status ncg_link_copies(ncg_chooser *self)
{
    NCG_TRY(choose_possible_copies(self));
    for (hashing job = {self, 0}; job.first < self->chosen_count; job.first += HASHES_PER_COMMIT) {
        size_t count = NCG_MIN(self->chosen_count - job.first, HASHES_PER_COMMIT);
        ncg_parallel(self->context->settings.threads, count, hash_file, &job);
        NCG_TRY(ncg_sql_begin(self->context, self->album, NCG_WRITING));
        for (size_t i = 0; i < count; i++) {
            link_file(self->album, chosen_file(self, job.first + i));
        }
        NCG_TRY(ncg_sql_end(self->album, NEOCOG_OK));
        NCG_TRY(ncg_progress(self->context, "comparing", job.first + count, self->chosen_count));
    }
    return NEOCOG_OK;
}

static int by_rising_index(const void *first, const void *second)
{
    return (*(const size_t *)first > *(const size_t *)second) -
           (*(const size_t *)first < *(const size_t *)second);
}

neocog_status ncg_choose_undecoded(ncg_chooser *self)
{
    choose_new(self);
    size_t kept = 0;
    for (size_t i = 0; i < self->chosen_count; i++) {
        const ncg_album_file *file = chosen_file(self, i);
        const ncg_album_file *last = kept > 0 ? chosen_file(self, kept - 1) : NULL;
        if (!last || !last->hashed || !file->hashed || last->state.size != file->state.size ||
            memcmp(&last->hash, &file->hash, sizeof file->hash) != 0) {
            self->chosen[kept++] = self->chosen[i];
        }
    }
    NCG_TRY(ncg_sql_begin(self->context, self->album, NCG_READING));
    for (ncg_query rows = ncg_select(self->album, "SELECT path FROM photos CROSS JOIN files "
                                                  "ON files.id = file WHERE stale AND NOT away");
         ncg_next_row(&rows);) {
        const ncg_album_file *file = ncg_find_file(self->inventory, ncg_text_of(rows.at[0]));
        if (file && (file->fate == NCG_FILE_UNCHANGED || file->fate == NCG_FILE_MOVED) &&
            kept < self->inventory->count) {
            self->chosen[kept++] = (size_t)(file - self->inventory->files);
        }
    }
    self->chosen_count = kept;
    qsort(self->chosen, kept, sizeof *self->chosen, by_rising_index);
    return ncg_sql_end(self->album, NEOCOG_OK);
}
