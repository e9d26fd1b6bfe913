/* The album's names, in a sidecar beside each photo. */
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "neocog/album/album.h"
#include "neocog/tags/xmp.h"

typedef struct {
    neocog_album *album;
    bool suggested;
    neocog_album_export_report report;

    /* For the file at hand. */
    ncg_buffer tags, refused; /* ncg_tag */
    ncg_arena names;
} exporter;

enum { PATH, PHOTO, WIDTH, HEIGHT, VIDEO, SIZE, STAMP };

/* From rows of a name, a box, and whether it is only suggested. A video's names have no place. */
static void gather(exporter *self, ncg_query rows, bool in_video, ncg_buffer *tags)
{
    tags->size = 0;
    while (ncg_next_row(&rows)) {
        ncg_tag tag = {ncg_arena_string(&self->names, ncg_text_of(rows.at[0])),
                       in_video ? (neocog_box){0} : ncg_box_at(rows.at + 1),
                       rows.at[5].integer != 0};
        ncg_buffer_add(tags, &tag, sizeof tag);
    }
}

static void gather_names(exporter *self, const ncg_sql_value *file)
{
    ncg_arena_release(&self->names);
    gather(self,
           ncg_select(self->album,
                      "SELECT name, x, y, width, height, state =" SQL_SUGGESTED "FROM faces "
                      "JOIN people ON people.id = person WHERE photo = ?1 AND "
                      "(state =" SQL_CONFIRMED "OR (?2 AND state =" SQL_SUGGESTED ")) "
                      "ORDER BY faces.id",
                      file[PHOTO], ncg_integer(self->suggested)),
           file[VIDEO].integer, &self->tags);
    /* Those that were rejected, and the former names of the people who are there. */
    gather(self,
           ncg_select(self->album,
                      "SELECT name, x, y, width, height, 0 FROM faces "
                      "JOIN rejections ON face = faces.id "
                      "JOIN people ON people.id = rejections.person WHERE photo = ?1 "
                      "UNION ALL SELECT name, x, y, width, height, 0 FROM faces "
                      "JOIN people ON became = person WHERE photo = ?1 AND state =" SQL_CONFIRMED,
                      file[PHOTO]),
           file[VIDEO].integer, &self->refused);
}

/* '/' follows '.', so the range holds all paths that go on from the stem with an extension. */
static bool has_namesake(exporter *self, const char *path)
{
    const char *dot = strrchr(path, '.');
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%.*s", dot ? (int)(dot - path) : 0, path);
    return ncg_sql(self->album,
                   "SELECT 1 FROM files JOIN photos ON photos.id = photo WHERE path > ?1 || '.' "
                   "AND path < ?1 || '/' AND path != ?2 AND NOT video",
                   ncg_text(stem), ncg_text(path))
        .value;
}

/* Boxes fit only the content that was scanned. */
static neocog_status check_unchanged(exporter *self, const ncg_sql_value *file, ncg_error *error)
{
    const char *path = ncg_text_of(file[PATH]);
    ncg_file_state state;
    ncg_content_hash hash;
    int code = ncg_file_state_of(path, &state);
    if (code != 0) {
        return ncg_fail(error, NEOCOG_ERROR_IO,
                        "%s: it gets no sidecar: %s; plug its disk in, or scan the album again",
                        path, strerror(code));
    }
    if (state.size == file[SIZE].integer &&
        (state.stamp == file[STAMP].integer ||
         (ncg_hash_content(path, state, &hash) == 0 &&
          ncg_find_content(self->album, state.size, &hash) == file[PHOTO].integer))) {
        return NEOCOG_OK;
    }
    return ncg_fail(error, NEOCOG_ERROR_DATA,
                    "%s: it has changed, so its sidecar is left as it is; scan the album again",
                    path);
}

/* A failure costs only that file, unless it is for want of room or memory. */
static neocog_status export_file(exporter *self, const ncg_sql_value *file)
{
    neocog_context *context = self->album->context;
    gather_names(self, file);
    NCG_TRY(self->album->status);
    if (self->tags.failed || self->refused.failed || self->names.failed) {
        return ncg_fail_memory(&context->error);
    }
    ncg_tagged_photo photo = {ncg_text_of(file[PATH]),
                              (int)file[WIDTH].integer,
                              (int)file[HEIGHT].integer,
                              (const ncg_tag *)self->tags.data,
                              self->tags.size / sizeof(ncg_tag),
                              (const ncg_tag *)self->refused.data,
                              self->refused.size / sizeof(ncg_tag),
                              .has_namesake = false};
    if (photo.count == 0 && ncg_tags_stamp(photo.path) == 0) {
        return NEOCOG_OK;
    }
    photo.has_namesake = has_namesake(self, photo.path);
    ncg_tags_written outcome = {0};
    neocog_status status = check_unchanged(self, file, &context->error);
    if (status == NEOCOG_OK) {
        status = ncg_tags_write(context, &photo, &outcome);
    } else if (photo.count == 0) {
        return NEOCOG_OK;
    }
    if (status == NEOCOG_OK) {
        self->report.written += outcome.changed;
        self->report.unchanged += !outcome.changed && photo.count > 0;
        return NEOCOG_OK;
    }
    self->report.failed++;
    if (status == NEOCOG_ERROR_MEMORY || ncg_means_no_room(outcome.system_error)) {
        return status;
    }
    ncg_warn(context, "%s", context->error.text);
    return NEOCOG_OK;
}

static neocog_status export_files(exporter *self)
{
    neocog_album *album = self->album;
    size_t total = (size_t)ncg_sql(album, "SELECT count(*) FROM files WHERE error IS NULL").value;
    size_t done = 0;
    neocog_status status = NEOCOG_OK;
    ncg_query rows =
        ncg_select(album, "SELECT path, photo, width, height, video, files.size, stamp "
                          "FROM files JOIN photos ON photos.id = photo WHERE error IS NULL "
                          "ORDER BY path");
    while (status == NEOCOG_OK && ncg_next_row(&rows)) {
        status = export_file(self, rows.at);
        if (status == NEOCOG_OK) {
            status = ncg_progress(album->context, "writing sidecars", ++done, total);
        }
    }
    ncg_end_rows(&rows);
    return status;
}

neocog_status neocog_album_export_xmp(neocog_context *context, neocog_album *album,
                                      const neocog_album_export_options *options,
                                      neocog_album_export_report *report)
{
    neocog_album_export_options given;
    ncg_read_options(&given, sizeof given, options);
    exporter self = {album, given.suggested != 0, .report = {0}};
    const ncg_xmp_library *library;
    neocog_status status = ncg_load_xmp_library(&library, &context->error);
    if (status != NEOCOG_OK) {
        return ncg_fail(&context->error, status, "sidecars need Exempi, and %s",
                        context->error.text);
    }
    NCG_TRY(ncg_sql_begin(context, album, NCG_READING));
    status = ncg_sql_end(album, export_files(&self));
    ncg_give_sized(report, &self.report, sizeof self.report);
    ncg_buffer_release(&self.tags);
    ncg_buffer_release(&self.refused);
    ncg_arena_release(&self.names);
    return status;
}
