/* Finding a face network's weights: by the name in its description when a model is trained, and by
 * their hash ever after, for other weights would give vectors that mean nothing to its gallery. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "neocog/context/context.h"
#include "neocog/graph/graph.h"
#include "neocog/model/embed.h"
#include "neocog/model/extractor.h"
#include "neocog/model/model.h"

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool in_models_folder(const char *name, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    ncg_error unused;
    return ncg_models_folder(folder, &unused) == NEOCOG_OK &&
           ncg_join_path(path, folder, name, &unused) == NEOCOG_OK;
}

/* Makes a path that a description gives absolute. A relative one starts from the description's
 * folder, or failing that from the models'. */
static neocog_status locate(ncg_face_network *network, const char *description, const char **path,
                            ncg_error *error)
{
    char folder[PATH_MAX];
    char joined[PATH_MAX];
    char found[PATH_MAX];
    bool absolute = (*path)[0] == '/';
    ncg_folder_of(description, folder);
    NCG_TRY(ncg_join_path(joined, folder, *path, error));
    if (!realpath(absolute ? *path : joined, found) &&
        (absolute || !in_models_folder(*path, joined) || !realpath(joined, found))) {
        return ncg_fail(error, NEOCOG_ERROR_IO,
                        "%s: it names %s, which is not there; put that file beside the "
                        "description, or give its whole path",
                        description, *path);
    }
    *path = ncg_arena_string(&network->arena, found);
    return *path ? NEOCOG_OK : ncg_fail_memory(error);
}

/* Sets `hash` and `path` by what the description names. */
static neocog_status identify(ncg_face_network *network, const char *description, ncg_error *error)
{
    if (strcmp(network->detector, NCG_YUNET) != 0) {
        NCG_TRY(locate(network, description, &network->detector, error));
    }
    const ncg_pretrained *known = ncg_pretrained_named(network->weights);
    if (known && strcmp(known->name, network->weights) == 0) {
        memcpy(network->hash.text, known->sha256, sizeof network->hash.text);
        return NEOCOG_OK;
    }
    network->path = network->weights;
    NCG_TRY(locate(network, description, &network->path, error));
    return ncg_hash_file(network->path, &network->hash, error);
}

static bool has_hash(const char *path, const ncg_hash *wanted)
{
    ncg_hash hash;
    ncg_error unused;
    return ncg_hash_file(path, &hash, &unused) == NEOCOG_OK && strcmp(hash.text, wanted->text) == 0;
}

static neocog_status find(const ncg_face_network *network, char path[PATH_MAX], ncg_error *error)
{
    if (network->path[0] && has_hash(network->path, &network->hash)) {
        memcpy(path, network->path, strlen(network->path) + 1);
        return NEOCOG_OK;
    }
    if (network->path[0] && in_models_folder(file_name(network->path), path) &&
        has_hash(path, &network->hash)) {
        return NEOCOG_OK;
    }
    const ncg_pretrained *known = ncg_pretrained_named(network->hash.text);
    if (known) {
        return ncg_pretrained_find(known, path, error);
    }
    bool changed = access(network->path, F_OK) == 0;
    return ncg_fail(error, changed ? NEOCOG_ERROR_FORMAT : NEOCOG_ERROR_IO,
                    "%s: %s; put the file whose SHA-256 is %s there, or under that name in the "
                    "folder that `neocog fetch` shows, or train again",
                    network->path[0] ? network->path : network->weights,
                    changed ? "these are not the weights that the model was trained with"
                            : "the model's weights are missing",
                    network->hash.text);
}

/* Whether the dimensions after the batch's are those wanted, or open. */
static bool takes(const ncg_shape *declared, const ncg_shape *wanted)
{
    bool fits = declared->rank == NCG_OPEN || declared->rank == wanted->rank;
    for (int axis = 1; fits && axis < declared->rank; axis++) {
        fits = declared->dims[axis] == NCG_OPEN || declared->dims[axis] == wanted->dims[axis];
    }
    return fits;
}

/* Completes the form by whether the graph takes its planes first or last. */
static neocog_status check_input(ncg_face_network *network, const neocog_graph *graph,
                                 const char *path, ncg_error *error)
{
    ncg_input_form *form = &network->form;
    const ncg_shape shapes[] = {{4, {1, form->planes, form->height, form->width}},
                                {4, {1, form->height, form->width, form->planes}}};
    for (size_t i = 0; graph->onnx.graph.input_count == 1 && i < NCG_COUNT(shapes); i++) {
        if (takes(ncg_declared_shape(graph, 0), &shapes[i])) {
            form->shape = shapes[i];
            form->planes_last = i == 1;
            return NEOCOG_OK;
        }
    }
    return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                    "%s: its input is not one picture of %dx%d pixels in %d channel%s, as the "
                    "description of %s has it; check `weights`, `size` and `channels`",
                    path, form->width, form->height, form->planes, form->planes == 1 ? "" : "s",
                    network->name);
}

/* Sets `features`, or where a model has set it, holds the graph to that. */
static neocog_status check_output(neocog_context *context, ncg_face_network *network,
                                  const neocog_graph *graph, const char *path)
{
    ncg_extractor extractor;
    NCG_TRY(ncg_graph_extractor(context, graph, &network->form, graph->onnx.graph.outputs[0],
                                &extractor));
    size_t length = extractor.length;
    if (network->features == 0 && length >= 2 && length <= NCG_MAX_VECTOR) {
        network->features = length;
    }
    if (length == 0 || length != network->features) {
        return ncg_fail(&context->error, NEOCOG_ERROR_FORMAT,
                        "%s: its first output has %zu numbers, which is not a vector for %s (2 to "
                        "%d, and as many as the model keeps); name a face network's file",
                        path, length, network->name, NCG_MAX_VECTOR);
    }
    return NEOCOG_OK;
}

static neocog_status load(neocog_context *context, ncg_face_network *network)
{
    char path[PATH_MAX];
    neocog_graph *graph;
    NCG_TRY(find(network, path, &context->error));
    NCG_TRY(neocog_graph_load(context, path, &graph));
    neocog_status status = check_input(network, graph, path, &context->error);
    if (status == NEOCOG_OK) {
        status = check_output(context, network, graph, path);
    }
    if (status == NEOCOG_OK) {
        network->graph = graph;
    } else {
        neocog_graph_free(graph);
    }
    return status;
}

neocog_status ncg_face_network_load(neocog_context *context, const ncg_face_network *network)
{
    ncg_face_network *shared = (ncg_face_network *)network;
    pthread_mutex_lock(&shared->mutex);
    neocog_status status = shared->graph ? NEOCOG_OK : load(context, shared);
    pthread_mutex_unlock(&shared->mutex);
    return status;
}

static neocog_status read_frame(const char *text, const char *name, ncg_frame *frame,
                                ncg_error *error)
{
    ncg_network described;
    NCG_TRY(ncg_network_compile(&described, text, name, error));
    *frame = ncg_hierarchy_frame(&described.hierarchy);
    ncg_network_release(&described);
    return NEOCOG_OK;
}

/* For any other description it gives NULL, and that one's frame. */
static neocog_status open_named(neocog_context *context, const char *name,
                                ncg_face_network **network, ncg_frame *frame)
{
    ncg_error *error = &context->error;
    ncg_buffer text = {0};
    ncg_face_network *made = NULL;
    neocog_status status = ncg_read_description(name, &text, error);
    if (status == NEOCOG_OK && ncg_describes_face_network((const char *)text.data)) {
        status = ncg_face_network_compile((const char *)text.data, name, &made, error);
    } else if (status == NEOCOG_OK) {
        status = read_frame((const char *)text.data, name, frame, error);
    }
    ncg_buffer_release(&text);
    if (made) {
        status = identify(made, name, error);
    }
    if (made && status == NEOCOG_OK) {
        status = load(context, made);
    }
    *network = status == NEOCOG_OK ? made : NULL;
    if (status != NEOCOG_OK) {
        ncg_face_network_free(made);
    }
    return status;
}

neocog_status ncg_face_network_for(neocog_context *context, const neocog_read_options *read,
                                   ncg_face_network **network, ncg_cropping *wanted)
{
    *network = read->like ? ncg_face_network_hold(ncg_model_face_network(read->like)) : NULL;
    *wanted = (ncg_cropping){0};
    if (read->like) {
        wanted->frame = ncg_hierarchy_frame(&read->like->network.hierarchy);
    } else if (read->network) {
        NCG_TRY(open_named(context, read->network, network, &wanted->frame));
    }
    if (*network) {
        *wanted = (ncg_cropping){.frame = (*network)->frame};
        snprintf(wanted->detector, sizeof wanted->detector, "%s", (*network)->detector);
    }
    return NEOCOG_OK;
}
