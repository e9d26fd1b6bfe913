/* A scan, step by step:
 *
 *   1. List the folders' files, and see which are new or changed by their sizes and times.
 *   2. Hash those that have the size of a known photo: the moved and the copied need no more.
 *   3. Read the sidecars that have changed.
 *   4. Decode the rest, and the photos that are marked stale.
 *   5. Group, and suggest.
 *
 * Each step commits what it has done, and leaves marks in the tables for what is still to do. So a
 * scan that is killed needs no record of where it was. Nothing slow is done inside a transaction,
 * which would keep the user's answers waiting. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "neocog/album/answers.h"
#include "neocog/album/arrays.h"
#include "neocog/album/copies.h"
#include "neocog/album/decode.h"
#include "neocog/album/folders.h"

static const double COMMIT_SECONDS = 0.25;

typedef struct {
    neocog_context *context;
    neocog_album *album;
    neocog_album_scan_options options;
    neocog_album_team team;
    ncg_album_settings settings;
    bool has_new_settings;
    ncg_album_network network;
    ncg_inventory inventory;
    ncg_chooser chooser;

    ncg_buffer outcomes;
    double committed; /* when */
    bool may_decode_again;
    neocog_album_scan_report report;
} scanner;

/* A file is remembered by its real path; other text is a name. */
static void take_name(const char *given, bool is_name, char setting[PATH_MAX])
{
    if (given && given[0] && (is_name || !realpath(given, setting))) {
        snprintf(setting, PATH_MAX, "%s", given);
    }
}

static neocog_status prepare(scanner *self, const char *const *folders, size_t count)
{
    ncg_album_settings *settings = &self->settings;
    const char *network = self->options.network;
    neocog_read_options read;
    ncg_read_options(&read, sizeof read, self->options.read);
    NCG_TRY(ncg_sql_begin(self->context, self->album, NCG_WRITING));
    ncg_remember_folders(self->album, folders, count, &self->inventory);
    ncg_read_settings(self->album, settings);
    take_name(network,
              network && (strcmp(network, "resnet29") == 0 || strcmp(network, "sface") == 0),
              settings->network);
    take_name(read.detector, read.detector && strcmp(read.detector, NCG_YUNET) == 0,
              settings->detector);
    settings->faces = read.faces ? read.faces : settings->faces;
    settings->min_face = read.min_face ? read.min_face : settings->min_face;
    self->has_new_settings = network || read.detector || read.faces || read.min_face;
    return ncg_sql_end(self->album, NEOCOG_OK);
}

static neocog_status list_files(scanner *self)
{
    NCG_TRY(ncg_take_inventory(self->context, &self->inventory));
    self->chooser = (ncg_chooser){self->context, self->album, &self->inventory,
                                  .chosen = calloc(self->inventory.count + 1, sizeof(size_t))};
    if (!self->chooser.chosen) {
        return ncg_fail_memory(&self->context->error);
    }
    NCG_TRY(ncg_sql_begin(self->context, self->album, NCG_WRITING));
    ncg_compare_files(self->album, &self->inventory, self->options.retry != 0, &self->report);
    return ncg_sql_end(self->album, NEOCOG_OK);
}

/* ---- Storing what was read */

static void store_outcome(scanner *self, const ncg_outcome *outcome)
{
    neocog_album *album = self->album;
    ncg_album_file *file = &self->inventory.files[outcome->file];
    if (outcome->kind == NCG_FAILED) {
        ncg_store_file(album, file->path, file->state, 0, ncg_part_of(outcome, outcome->error_at));
        file->fate = NCG_FILE_FAILED;
        file->tags_are_old = false;
        return;
    }
    bool decoded = outcome->kind == NCG_DECODED;
    int64_t photo =
        decoded
            ? ncg_store_decoded(album, file, outcome)
            : ncg_sql(album, "SELECT photo FROM files WHERE path = ?1", ncg_text(file->path)).value;
    self->report.faces += outcome->face_count;
    self->report.tags +=
        ncg_store_tags(album, photo, file, outcome, !decoded && self->may_decode_again);
}

static const ncg_outcome *next_outcome(const ncg_buffer *outcomes, const ncg_outcome *last)
{
    size_t at = last ? (size_t)((const uint8_t *)last - outcomes->data) + last->bytes : 0;
    return at < outcomes->size ? (const ncg_outcome *)(outcomes->data + at) : NULL;
}

static neocog_status commit(scanner *self)
{
    ncg_buffer outcomes = self->outcomes;
    self->outcomes.size = 0;
    if (outcomes.failed) {
        return ncg_fail_memory(&self->context->error);
    }
    if (outcomes.size == 0) {
        return NEOCOG_OK;
    }
    for (const ncg_outcome *each = NULL; (each = next_outcome(&outcomes, each));) {
        if (each->kind == NCG_FAILED) {
            ncg_warn(self->context, "%s", (const char *)ncg_part_of(each, each->error_at));
        }
    }
    NCG_TRY(ncg_sql_begin(self->context, self->album, NCG_WRITING));
    for (const ncg_outcome *each = NULL; (each = next_outcome(&outcomes, each));) {
        store_outcome(self, each);
    }
    NCG_TRY(ncg_sql_end(self->album, NEOCOG_OK));
    self->committed = ncg_seconds();
    return NEOCOG_OK;
}

static neocog_status commit_in_time(void *user)
{
    scanner *self = user;
    return ncg_seconds() - self->committed < COMMIT_SECONDS ? NEOCOG_OK : commit(self);
}

/* What was read is kept though the step was cancelled or has failed. */
static neocog_status end_step(scanner *self, neocog_status status)
{
    if (status == NEOCOG_OK) {
        return commit(self);
    }
    ncg_error first = self->context->error;
    commit(self);
    self->context->error = first;
    return status;
}

static neocog_status read_tags_of(scanner *self, size_t index)
{
#define ITS_PHOTO " FROM files JOIN photos ON photos.id = photo WHERE path = ?1"
    const char *path = self->inventory.files[index].path;
    NCG_TRY(ncg_sql_begin(self->context, self->album, NCG_READING));
    int width = (int)ncg_sql(self->album, "SELECT width" ITS_PHOTO, ncg_text(path)).value;
    int height = (int)ncg_sql(self->album, "SELECT height" ITS_PHOTO, ncg_text(path)).value;
    NCG_TRY(ncg_sql_end(self->album, NEOCOG_OK));
    ncg_add_tags_read(self->context, &self->outcomes, index, path, width, height);
    NCG_TRY(commit_in_time(self));
    return ncg_progress(self->context, "reading tags", index + 1, self->inventory.count);
}

static neocog_status read_old_tags(scanner *self, bool may_decode_again)
{
    neocog_status status = NEOCOG_OK;
    self->may_decode_again = may_decode_again;
    for (size_t i = 0; status == NEOCOG_OK && i < self->inventory.count; i++) {
        status = self->inventory.files[i].tags_are_old ? read_tags_of(self, i) : NEOCOG_OK;
    }
    return end_step(self, status);
}

/* ---- Decoding */

static int ignore_result(void *user, const neocog_result *result)
{
    (void)user;
    (void)result;
    return 0;
}

/* A scan of nothing finds any fault in the settings, before the album has them. */
static neocog_status start_network(scanner *self)
{
    NCG_TRY(ncg_open_network(self->context, &self->settings, &self->network));
    if (self->has_new_settings) {
        NCG_TRY(neocog_scan_files(self->context, NULL, NULL, 0, &self->network.options,
                                  ignore_result, NULL));
    }
    NCG_TRY(ncg_sql_begin(self->context, self->album, NCG_WRITING));
    ncg_adopt_network(self->album, &self->settings, self->network.network);
    return ncg_sql_end(self->album, NEOCOG_OK);
}

/* The copies of a file that is decoded in one round are linked to its photo after it. */
static neocog_status decode_all(scanner *self)
{
    ncg_decoding decoding = {self->context,
                             &self->settings,
                             &self->network,
                             self->options.team,
                             &self->outcomes,
                             commit_in_time,
                             self};
    NCG_TRY(ncg_choose_undecoded(&self->chooser));
    if (self->chooser.chosen_count > 0 || self->has_new_settings) {
        NCG_TRY(start_network(self));
        NCG_TRY(ncg_choose_undecoded(&self->chooser));
    }
    while (self->chooser.chosen_count > 0) {
        NCG_TRY(end_step(self, ncg_decode_files(&decoding, &self->inventory, self->chooser.chosen,
                                                self->chooser.chosen_count)));
        NCG_TRY(ncg_link_copies(&self->chooser));
        NCG_TRY(ncg_choose_undecoded(&self->chooser));
    }
    return NEOCOG_OK;
}

static neocog_status read_folders(scanner *self, const char *const *folders, size_t count)
{
    NCG_TRY(ncg_finish_erasing(self->context, self->album));
    NCG_TRY(prepare(self, folders, count));
    NCG_TRY(list_files(self));
    NCG_TRY(ncg_link_copies(&self->chooser));
    NCG_TRY(read_old_tags(self, true));
    NCG_TRY(decode_all(self));
    NCG_TRY(read_old_tags(self, false));
    NCG_TRY(ncg_sql_begin(self->context, self->album, NCG_WRITING));
    ncg_drop_gone_photos(self->album);
    return ncg_sql_end(self->album, NEOCOG_OK);
}

static void count_fates(scanner *self)
{
    size_t counts[NCG_FILE_FATES] = {0};
    for (size_t i = 0; i < self->inventory.count; i++) {
        counts[self->inventory.files[i].fate]++;
    }
    self->report.files = self->inventory.count;
    self->report.unchanged = counts[NCG_FILE_UNCHANGED];
    self->report.added = counts[NCG_FILE_ADDED];
    self->report.changed = counts[NCG_FILE_CHANGED];
    self->report.moved = counts[NCG_FILE_MOVED];
    self->report.failed = counts[NCG_FILE_FAILED];
}

neocog_status neocog_album_scan(neocog_context *context, neocog_album *album,
                                const char *const *folders, size_t count,
                                const neocog_album_scan_options *options,
                                neocog_album_scan_report *report)
{
    scanner self = {.context = context, .album = album};
    ncg_read_options(&self.options, sizeof self.options, options);
    ncg_read_options(&self.team, sizeof self.team, self.options.team);
    self.options.team =
        self.team.ranks > 1 && self.team.send && self.team.receive ? &self.team : NULL;
    ncg_scan_lock lock;
    neocog_status status = ncg_lock_scan(context, album, &lock);
    bool locked = status == NEOCOG_OK;
    if (locked) {
        status = read_folders(&self, folders, count);
    }
    ncg_dismiss_team(self.options.team);
    count_fates(&self);
    free(self.chooser.chosen);
    ncg_buffer_release(&self.outcomes);
    ncg_release_inventory(&self.inventory);
    ncg_close_network(&self.network);
    if (status == NEOCOG_OK) {
        double start = ncg_seconds();
        status = ncg_update_groups(context, album);
        self.report.grouping_seconds = ncg_seconds() - start;
    }
    if (locked) {
        ncg_unlock_scan(&lock);
    }
    ncg_give_sized(report, &self.report, sizeof self.report);
    return status;
}
