/* Reading Delphi files from the disk: a whole repository, or loose weight files. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "neocog/context/context.h"
#include "neocog/store/delphi.h"

enum {
    MAX_WEIGHT_BYTES = (NCG_MAX_WEIGHTS + NCG_MAX_PLANES) * NEOCOG_EXTENDED,
    MAX_OTHER_BYTES = 1 << 25
};

neocog_status ncg_delphi_locate(const char *folder, const char *name, char path[PATH_MAX],
                                ncg_error *error)
{
    NCG_TRY(ncg_join_path(path, folder, name, error));
    if (access(path, F_OK) == 0) {
        return NEOCOG_OK;
    }
    DIR *listing = opendir(folder);
    if (!listing) {
        return ncg_fail_system(error, folder, "list the folder", errno);
    }
    neocog_status status = NEOCOG_OK;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (strcasecmp(entry->d_name, name) == 0) {
            status = ncg_join_path(path, folder, entry->d_name, error);
        }
    }
    closedir(listing);
    return status;
}

static neocog_status read_repository(neocog_context *context, const char *folder,
                                     neocog_model *model, ncg_buffer contents[NCG_DELPHI_FILES])
{
    ncg_error *error = &context->error;
    char paths[NCG_DELPHI_FILES][PATH_MAX];
    ncg_delphi_file files[NCG_DELPHI_FILES];
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        NCG_TRY(ncg_delphi_locate(folder, ncg_delphi_names[i], paths[i], error));
        files[i] = (ncg_delphi_file){.path = paths[i]};
        if (access(paths[i], F_OK) == 0 || errno != ENOENT) {
            bool weights = i >= NCG_DELPHI_WEIGHTS && i < NCG_DELPHI_CLAYERS;
            NCG_TRY(ncg_read_regular(paths[i], weights ? MAX_WEIGHT_BYTES : MAX_OTHER_BYTES,
                                     &contents[i], error));
            files[i] = (ncg_delphi_file){paths[i], contents[i].data, contents[i].size};
        } else if (i < NCG_DELPHI_PEOPLE) {
            return ncg_fail(
                error, NEOCOG_ERROR_FORMAT,
                "%s: has no %s, so it is no whole Delphi repository; give a model file, "
                "or for loose files use `import --planes --weights --theta`",
                folder, ncg_delphi_names[i]);
        }
    }
    NCG_TRY(ncg_delphi_parse(files, model, error));
    if (!files[NCG_DELPHI_SETTINGS].bytes) {
        ncg_warn(
            context,
            "%s: has no neocog.txt and so no threshold: every face gets a name, strangers too; "
            "give --threshold, or fit one with `train --from`",
            folder);
    }
    return NEOCOG_OK;
}

neocog_status ncg_delphi_read(neocog_context *context, const char *folder, neocog_model *model)
{
    char pending[PATH_MAX];
    NCG_TRY(ncg_join_path(pending, folder, NCG_DELPHI_PENDING, &context->error));
    if (access(pending, F_OK) == 0) {
        ncg_warn(context,
                 "%s: an export to it did not finish, so its whole copy in " NCG_DELPHI_PENDING
                 " is read; export again before another program uses it",
                 folder);
        folder = pending;
    }
    ncg_buffer contents[NCG_DELPHI_FILES] = {0};
    neocog_status status = read_repository(context, folder, model, contents);
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        ncg_buffer_release(&contents[i]);
    }
    return status;
}

static neocog_status import(neocog_model *model, const int *planes, const char *const *paths,
                            const double *thetas, ncg_buffer *contents, ncg_error *error)
{
    ncg_network *network = &model->network;
    NCG_TRY(ncg_network_chapter(network, planes, "--planes", error));
    for (int stage = 0; stage < NCG_CHAPTER_STAGES; stage++) {
        NCG_TRY(ncg_read_file(paths[stage], MAX_WEIGHT_BYTES, contents, error));
        ncg_delphi_file file = {paths[stage], contents->data, contents->size};
        NCG_TRY(ncg_delphi_parse_weights(&file, network, stage, error));
        for (int plane = 0; plane < planes[stage]; plane++) {
            network->stages[stage].theta[plane] = (float)thetas[stage];
        }
        if (ncg_stage_check(network, stage, "--theta", error) != NEOCOG_OK) {
            return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                            "stage %d's theta cannot be %g; give a number between 0 and 1",
                            stage + 1, thetas[stage]);
        }
    }
    snprintf(model->thresholds.method, NCG_METHOD_BYTES, "none yet, for the model knows nobody");
    return ncg_model_allocate_gallery(model, 0, error);
}

neocog_status neocog_model_import(neocog_context *context, int stages, const int *planes,
                                  const char *const *weight_paths, const double *thetas,
                                  neocog_model **model)
{
    *model = NULL;
    if (stages != NCG_CHAPTER_STAGES || !planes || !weight_paths || !thetas) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "Delphi weights are for the chapter's three stages; give three plane "
                        "counts, three files and three thetas");
    }
    NCG_TRY(ncg_model_new(model, &context->error));
    ncg_buffer contents = {0};
    neocog_status status = import(*model, planes, weight_paths, thetas, &contents, &context->error);
    ncg_buffer_release(&contents);
    return ncg_model_finish(*model, status, model);
}
