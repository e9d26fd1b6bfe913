#include "neocog/fetch/fetch.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neocog/neocog_fetch.h"

enum { MAX_MIRROR_BYTES = 2000, ADDRESS_BYTES = MAX_MIRROR_BYTES + 256 };

neocog_status ncg_load_downloader(const ncg_downloader **downloader, ncg_error *error)
{
    const void *table;
    neocog_status status = ncg_module_load("curl", NCG_DOWNLOADER_VERSION,
                                           "libcurl4-openssl-dev and libbz2-dev", &table, error);
    *downloader = table;
    return status;
}

/* ---- One address ---- */

typedef struct {
    neocog_context *context;
    const ncg_pretrained *model;
    ncg_output output;
    ncg_sha256 sum;
    bool too_long;
    neocog_status cancelled;
} receiver;

static bool receive(void *user, const void *bytes, size_t count)
{
    receiver *self = user;
    self->too_long |= count > self->model->bytes - self->sum.count;
    if (self->too_long || self->cancelled != NEOCOG_OK) {
        return false;
    }
    ncg_sha256_add(&self->sum, bytes, count);
    ncg_output_write(&self->output, bytes, count);
    char task[64];
    snprintf(task, sizeof task, "fetching %s, in kB", self->model->name);
    self->cancelled =
        ncg_progress(self->context, task, self->sum.count / 1000, self->model->bytes / 1000);
    return self->cancelled == NEOCOG_OK && self->output.failure == 0;
}

/* Whether the model's own bytes came. If not, `cause` says what did. */
static bool is_the_model(receiver *self, bool whole, char cause[NCG_CAUSE_BYTES])
{
    size_t wanted = self->model->bytes;
    size_t count = self->sum.count;
    if (self->too_long) {
        snprintf(cause, NCG_CAUSE_BYTES, "the answer is longer than the model's %zu bytes", wanted);
    } else if (whole && count < wanted) {
        snprintf(cause, NCG_CAUSE_BYTES, "the answer has only %zu of the model's %zu bytes", count,
                 wanted);
    } else if (whole) {
        ncg_hash hash = ncg_sha256_finish(&self->sum);
        snprintf(cause, NCG_CAUSE_BYTES, "the answer's SHA-256 checksum is wrong: %s", hash.text);
        return strcmp(hash.text, self->model->sha256) == 0;
    }
    return false;
}

static bool comes_packed(const ncg_pretrained *model)
{
    return strcmp(strrchr(model->addresses[0], '.'), ".bz2") == 0;
}

/* A failure is one that another address would not mend. That of the address leaves a `cause`, which
 * is otherwise "". */
static neocog_status try_address(neocog_context *context, const ncg_downloader *downloader,
                                 const ncg_pretrained *model, const char *address, const char *path,
                                 char cause[NCG_CAUSE_BYTES])
{
    receiver self = {.context = context, .model = model, .sum = ncg_sha256_start()};
    NCG_TRY(ncg_output_open(&self.output, path, &context->error));
    /* At worst, bzip2 adds a hundredth and 600 bytes. */
    const ncg_download download = {.address = address,
                                   .may_be_packed = comes_packed(model),
                                   .packed_limit = model->bytes + model->bytes / 100 + 600,
                                   .take = receive,
                                   .user = &self};
    bool whole = downloader->get(&download, cause);
    if (self.cancelled != NEOCOG_OK ||
        (self.output.failure == 0 && !is_the_model(&self, whole, cause))) {
        ncg_output_discard(&self.output);
        return self.cancelled;
    }
    cause[0] = '\0';
    /* The commit reports a failure of the sync, or of any write, and then names no file. */
    ncg_output_sync(&self.output, &context->error);
    return ncg_output_commit(&self.output, &context->error);
}

/* ---- All addresses ---- */

/* False past the last. A mirror may hold a packed model either way. */
static bool address_at(const ncg_pretrained *model, const char *mirror, int index,
                       char address[ADDRESS_BYTES])
{
    if (mirror) {
        snprintf(address, ADDRESS_BYTES, "%s%s%s%s", mirror,
                 mirror[strlen(mirror) - 1] == '/' ? "" : "/", model->file, index ? ".bz2" : "");
        return index <= (int)comes_packed(model);
    }
    return index < NCG_MAX_ADDRESSES && model->addresses[index] &&
           snprintf(address, ADDRESS_BYTES, "%s", model->addresses[index]) > 0;
}

static neocog_status advise_by_hand(const ncg_pretrained *model, const char *path,
                                    neocog_status status, const char *cause, ncg_error *error)
{
    return ncg_fail(error, status, "cannot fetch %s: %s; or get %s another way%s, and put it at %s",
                    model->name, cause, model->file, comes_packed(model) ? ", unpacked" : "", path);
}

neocog_status ncg_download_model(neocog_context *context, const ncg_downloader *downloader,
                                 const ncg_pretrained *model, const char *mirror, const char *path)
{
    ncg_error causes = {""};
    char address[ADDRESS_BYTES];
    for (int i = 0; address_at(model, mirror, i, address); i++) {
        char cause[NCG_CAUSE_BYTES];
        NCG_TRY(try_address(context, downloader, model, address, path, cause));
        if (cause[0] == '\0') {
            return NEOCOG_OK;
        }
        ncg_set_error(&causes, "%s%.300s: %s; ", causes.text, address, cause);
    }
    ncg_set_error(&causes, "%stry again", causes.text);
    return advise_by_hand(model, path, NEOCOG_ERROR_IO, causes.text, &context->error);
}

/* ---- The public functions ---- */

static neocog_status check_request(const char *name, const char *mirror, ncg_error *error)
{
    const ncg_pretrained *model = name ? ncg_pretrained_named(name) : NULL;
    if (!model || strcmp(name, model->name) != 0) {
        ncg_set_error(error, "no pretrained model is named '%.200s'; choose from",
                      name ? name : "");
        for (size_t i = 0; ncg_pretrained_at(i); i++) {
            ncg_set_error(error, "%s%s %s", error->text, i ? "," : "", ncg_pretrained_at(i)->name);
        }
        return NEOCOG_ERROR_ARGUMENT;
    }
    if (mirror &&
        (strlen(mirror) > MAX_MIRROR_BYTES ||
         (strncasecmp(mirror, "http://", 7) != 0 && strncasecmp(mirror, "https://", 8) != 0))) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "'%.200s' is no mirror; give a URL that begins with http:// or https://, "
                        "of at most %d bytes",
                        mirror, MAX_MIRROR_BYTES);
    }
    return NEOCOG_OK;
}

static neocog_status prepare_place(const char *path, ncg_error *error)
{
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
        return ncg_fail(error, NEOCOG_ERROR_IO, "%s: it is not a plain file; move it away", path);
    }
    char folder[PATH_MAX];
    ncg_folder_of(path, folder);
    return ncg_make_folders(folder, error);
}

neocog_status neocog_fetch(neocog_context *context, const char *name,
                           const neocog_fetch_options *options)
{
    ncg_error *error = &context->error;
    neocog_fetch_options chosen;
    ncg_read_options(&chosen, sizeof chosen, options);
    NCG_TRY(check_request(name, chosen.mirror, error));
    const ncg_pretrained *model = ncg_pretrained_named(name);
    char path[PATH_MAX];
    NCG_TRY(ncg_pretrained_path(model, path, error));
    ncg_error absence;
    neocog_status found = ncg_pretrained_find(model, path, &absence);
    if (found == NEOCOG_OK) {
        ncg_note(context, "%s is there already", model->name);
        return NEOCOG_OK;
    }
    const ncg_downloader *downloader;
    neocog_status status = ncg_load_downloader(&downloader, error);
    if (status != NEOCOG_OK) {
        return advise_by_hand(model, path, status, error->text, error);
    }
    NCG_TRY(prepare_place(path, error));
    NCG_TRY(ncg_download_model(context, downloader, model, chosen.mirror, path));
    if (found == NEOCOG_ERROR_FORMAT) {
        ncg_note(context, "%s had a wrong SHA-256, and is replaced", path);
    }
    return NEOCOG_OK;
}

neocog_status neocog_list_pretrained(neocog_context *context, neocog_pretrained_fn callback,
                                     void *user)
{
    if (!callback) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT, "the callback is NULL; give one");
    }
    const ncg_pretrained *model;
    for (size_t i = 0; (model = ncg_pretrained_at(i)); i++) {
        char path[PATH_MAX];
        NCG_TRY(ncg_pretrained_path(model, path, &context->error));
        neocog_pretrained listed = {.name = model->name,
                                    .purpose = model->purpose,
                                    .licence = model->licence,
                                    .file = model->file,
                                    .bytes = model->bytes,
                                    .sha256 = model->sha256,
                                    .address = model->addresses[0],
                                    .path = path,
                                    .state = "ready"};
        ncg_error absence;
        if (ncg_pretrained_find(model, path, &absence) != NEOCOG_OK) {
            listed.state = access(path, F_OK) == 0 ? "damaged" : "missing";
        }
        callback(user, &listed);
    }
    return NEOCOG_OK;
}
