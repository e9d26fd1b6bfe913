/* Putting a repository's files in place, so that a kill leaves the earlier repository or the new
 * one, and never a mixture.
 *
 * All the files are first written and synced without names. Then, at best, they get their names in
 * a new folder, which changes places with the earlier folder in one step.
 *
 * That is not possible for a folder that holds other things or is the working folder, nor on every
 * file system. There a whole copy is first put in the subfolder NCG_DELPHI_PENDING, which readers
 * prefer. The earlier files all go before any new one comes, and then the copy goes. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/permissions.h"
#include "base/temporary.h"
#include "neocog/context/context.h"
#include "neocog/store/delphi.h"

typedef struct {
    neocog_context *context;
    const ncg_buffer *files;
    char folder[PATH_MAX]; /* ends with a slash */
    char paths[NCG_DELPHI_FILES][PATH_MAX];
    ncg_output outputs[NCG_DELPHI_FILES];
} replacement;

static neocog_status write_synced(ncg_output *output, const char *path, const ncg_buffer *file,
                                  ncg_error *error)
{
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
        return ncg_fail(
            error, NEOCOG_ERROR_IO,
            "%s: cannot write it: it is not a file; remove it, or choose another folder", path);
    }
    NCG_TRY(ncg_output_open(output, path, error));
    ncg_output_write(output, file->data, file->size);
    return ncg_output_sync(output, error);
}

static void discard_outputs(replacement *self)
{
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        ncg_output_discard(&self->outputs[i]);
    }
}

static neocog_status write_outputs(replacement *self)
{
    ncg_error *error = &self->context->error;
    discard_outputs(self);
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        NCG_TRY(write_synced(&self->outputs[i], self->paths[i], &self->files[i], error));
    }
    return NEOCOG_OK;
}

/* ---- In one step ---- */

static bool is_ours(const replacement *self, const char *name)
{
    struct stat about;
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        if (strcmp(name, self->paths[i] + strlen(self->folder)) == 0) {
            return lstat(self->paths[i], &about) == 0 && S_ISREG(about.st_mode);
        }
        const char *temporary = strrchr(self->outputs[i].temporary, '/');
        if (temporary && strcmp(name, temporary + 1) == 0) {
            return true;
        }
    }
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static bool may_exchange(const replacement *self)
{
    struct stat folder;
    struct stat working;
    if (stat(self->folder, &folder) != 0 || stat(".", &working) != 0 ||
        (folder.st_dev == working.st_dev && folder.st_ino == working.st_ino)) {
        return false;
    }
    DIR *listing = opendir(self->folder);
    if (!listing) {
        return false;
    }
    bool only_ours = true;
    for (struct dirent *entry; only_ours && (entry = readdir(listing));) {
        only_ours = is_ours(self, entry->d_name);
    }
    closedir(listing);
    return only_ours;
}

/* A new folder that only its name tells from `original`. */
static bool make_twin(const char *twin, const char *original)
{
    struct stat about;
    if (stat(original, &about) != 0 || mkdir(twin, 0700) != 0) {
        return false;
    }
    int descriptor = open(twin, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    bool same = ncg_copy_permissions(original, &about, descriptor) == NULL;
    close(descriptor);
    return same;
}

static bool commit_in(replacement *self, const char *twin)
{
    ncg_error unused;
    bool done = true;
    for (int i = 0; done && i < NCG_DELPHI_FILES; i++) {
        ncg_output *output = &self->outputs[i];
        const char *name = self->paths[i] + strlen(self->folder);
        done = ncg_join_path(output->path, twin, name, &unused) == NEOCOG_OK &&
               ncg_output_commit(output, &unused) == NEOCOG_OK;
        memcpy(output->path, self->paths[i], PATH_MAX);
    }
    return done;
}

/* After a failure the folder is as it was, but the outputs may be spent. */
static bool exchange_folder(replacement *self)
{
    char real[PATH_MAX];
    char parent[PATH_MAX];
    char twin[PATH_MAX];
    if (!realpath(self->folder, real)) {
        return false;
    }
    ncg_folder_of(real, parent);
    ncg_remove_abandoned(parent);
    ncg_temporary_name(parent, twin);
    /* What takes time waits until the twin is gone, so that a kill seldom leaves it: syncing, and
     * freeing the earlier files, which these descriptors put off. */
    int earlier[NCG_DELPHI_FILES];
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        earlier[i] = open(self->paths[i], O_PATH | O_CLOEXEC);
    }
    /* The second look is for a file that someone has put there meanwhile. */
    bool done = make_twin(twin, real) && commit_in(self, twin) && may_exchange(self) &&
                renameat2(AT_FDCWD, twin, AT_FDCWD, real, RENAME_EXCHANGE) == 0;
    ncg_temporary_remove(twin);
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        if (earlier[i] >= 0) {
            close(earlier[i]);
        }
    }
    ncg_sync_folder(real);
    ncg_sync_folder(parent);
    return done;
}

/* ---- File by file ---- */

static neocog_status write_copy(const replacement *self, const char *copy)
{
    ncg_error *error = &self->context->error;
    if (mkdir(copy, 0777) != 0) {
        return ncg_fail_system(error, self->folder, "write in it", errno);
    }
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        char path[PATH_MAX];
        struct stat earlier;
        ncg_output output;
        NCG_TRY(ncg_join_path(path, copy, ncg_delphi_names[i], error));
        NCG_TRY(ncg_output_open(&output, path, error));
        if (stat(self->paths[i], &earlier) == 0) {
            ncg_copy_permissions(self->paths[i], &earlier, output.descriptor);
        }
        ncg_output_write(&output, self->files[i].data, self->files[i].size);
        ncg_output_sync(&output, error);
        if (ncg_output_commit(&output, error) != NEOCOG_OK) {
            return ncg_fail_system(error, self->paths[i], "write it", output.failure);
        }
    }
    ncg_sync_folder(copy);
    return NEOCOG_OK;
}

/* One that a killed export left is the earlier repository, and serves as well. */
static neocog_status make_pending(const replacement *self, const char *pending)
{
    if (access(pending, F_OK) == 0) {
        return NEOCOG_OK;
    }
    char copy[PATH_MAX];
    ncg_temporary_name(self->folder, copy);
    neocog_status status = write_copy(self, copy);
    if (status == NEOCOG_OK && rename(copy, pending) != 0) {
        status = ncg_fail_system(&self->context->error, self->folder, "write in it", errno);
    }
    ncg_temporary_remove(copy);
    ncg_sync_folder(self->folder);
    return status;
}

static neocog_status replace_files(replacement *self)
{
    ncg_error *error = &self->context->error;
    char pending[PATH_MAX];
    NCG_TRY(ncg_join_path(pending, self->folder, NCG_DELPHI_PENDING, error));
    NCG_TRY(make_pending(self, pending));
    /* planes.dat goes first and comes last, so another program takes no part for the whole. */
    for (int i = NCG_DELPHI_PLANES; i < NCG_DELPHI_FILES; i++) {
        if (unlink(self->outputs[i].path) != 0 && errno != ENOENT) {
            return ncg_fail_system(error, self->paths[i], "replace it", errno);
        }
    }
    for (int i = NCG_DELPHI_FILES - 1; i >= NCG_DELPHI_PLANES; i--) {
        NCG_TRY(ncg_output_commit(&self->outputs[i], error));
    }
    ncg_sync_folder(self->folder);
    char spent[PATH_MAX];
    ncg_temporary_name(self->folder, spent);
    if (rename(pending, spent) != 0) {
        return ncg_fail_system(error, pending, "remove it", errno);
    }
    ncg_temporary_remove(spent);
    return NEOCOG_OK;
}

static neocog_status replace(replacement *self, const char *folder)
{
    ncg_error *error = &self->context->error;
    NCG_TRY(ncg_make_folders(folder, error));
    NCG_TRY(ncg_check_output(folder, error));
    NCG_TRY(ncg_join_path(self->folder, folder, "", error));
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        NCG_TRY(ncg_delphi_locate(folder, ncg_delphi_names[i], self->paths[i], error));
    }
    ncg_remove_abandoned(self->folder);
    NCG_TRY(write_outputs(self));
    if (!may_exchange(self)) {
        return replace_files(self);
    }
    if (exchange_folder(self)) {
        return NEOCOG_OK;
    }
    NCG_TRY(write_outputs(self));
    return replace_files(self);
}

neocog_status ncg_delphi_replace(neocog_context *context, const char *folder,
                                 const ncg_buffer files[NCG_DELPHI_FILES])
{
    replacement *self = calloc(1, sizeof *self);
    if (!self) {
        return ncg_fail_memory(&context->error);
    }
    self->context = context;
    self->files = files;
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        self->outputs[i].descriptor = -1;
    }
    neocog_status status = replace(self, folder);
    discard_outputs(self);
    for (int i = 0; status == NEOCOG_OK && i < NCG_DELPHI_FILES; i++) {
        ncg_warn_of_losses(context, &self->outputs[i]);
    }
    free(self);
    return status;
}
