/* Opening a model of either kind. */
#include <string.h>
#include <sys/stat.h>

#include "neocog/context/context.h"
#include "neocog/store/delphi.h"
#include "neocog/store/model_file.h"

static neocog_status load(neocog_context *context, const char *path, neocog_model *model)
{
    struct stat about;
    if (!path) {
        return ncg_delphi_builtin(context, model);
    }
    if (stat(path, &about) == 0 && S_ISDIR(about.st_mode)) {
        return ncg_delphi_read(context, path, model);
    }
    return ncg_model_read(path, model, &context->error);
}

neocog_status neocog_model_load(neocog_context *context, const char *path, neocog_model **model)
{
    neocog_status status = ncg_model_new(model, &context->error);
    if (status == NEOCOG_OK) {
        status = load(context, path, *model);
    }
    /* A file of a repository has put its own name first. */
    if (status == NEOCOG_ERROR_MEMORY &&
        !(path && strstr(context->error.text, path) == context->error.text)) {
        ncg_memory_was_for(&context->error, status, "%s: loading the model",
                           path ? path : "the built-in weights");
    }
    return ncg_model_finish(*model, status, model);
}
