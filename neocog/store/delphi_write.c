/* Writing a Delphi repository. */
#include <string.h>

#include "base/text.h"
#include "neocog/context/context.h"
#include "neocog/store/delphi.h"
#include "neocog/store/real.h"

static bool same_table(const float *one, const float *other, int window)
{
    bool same = one && other;
    for (int i = 0; same && i < window * window; i++) {
        same = one[i] == other[i];
    }
    return same;
}

static bool same_layer(const ncg_layer *one, const ncg_layer *other)
{
    if (one->kind != other->kind || one->side != other->side || one->window != other->window ||
        memcmp(one->start, other->start, sizeof one->start) != 0) {
        return false;
    }
    switch (one->kind) {
    case NCG_LAYER_INHIBITION:
        return same_table(one->inhibition.c, other->inhibition.c, one->window);
    case NCG_LAYER_FILTER:
        return one->filter.output == other->filter.output;
    case NCG_LAYER_POOL:
        return one->pool.output == other->pool.output &&
               same_table(one->pool.d, other->pool.d, one->window);
    default:
        return true;
    }
}

/* The layout holds plane counts and weights; all else is taken to be the chapter's. */
static neocog_status check_network(const ncg_network *network, ncg_error *error)
{
    ncg_network chapter;
    NCG_TRY(ncg_network_load(&chapter, "chapter", error));
    bool fits = network->readout == chapter.readout &&
                network->plan.layer_count == chapter.plan.layer_count;
    for (int i = 0; fits && i < chapter.plan.layer_count; i++) {
        fits = same_layer(&network->plan.layers[i], &chapter.plan.layers[i]);
    }
    ncg_network_release(&chapter);
    if (!fits) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "a Delphi repository holds only the chapter's windows, sizes and tables, "
                        "and this model's network (%s) has others; train with --network chapter",
                        network->name);
    }
    return NEOCOG_OK;
}

static void add_real(ncg_buffer *file, neocog_real real, float value)
{
    uint8_t bytes[NEOCOG_EXTENDED];
    ncg_real_encode(real, value, bytes);
    ncg_buffer_add(file, bytes, real);
}

static void add_stage(const neocog_model *model, int index, neocog_real real, ncg_buffer *files)
{
    const ncg_stage *stage = &model->network.stages[index];
    const ncg_layer *filter = ncg_stage_filter(&model->network, index);
    size_t connections = ncg_plan_connections(&model->network.plan, filter);
    ncg_buffer_add(&files[NCG_DELPHI_PLANES], &(int32_t){filter->planes}, sizeof(int32_t));
    const float *a = stage->a;
    for (int plane = 0; plane < filter->planes; plane++) {
        for (size_t i = 0; i < connections; i++) {
            add_real(&files[NCG_DELPHI_WEIGHTS + index], real, *a++);
        }
        add_real(&files[NCG_DELPHI_WEIGHTS + index], real, stage->b[plane]);
        add_real(&files[NCG_DELPHI_CLAYERS + index], real, stage->theta[plane]);
        int32_t person = index == NCG_CHAPTER_STAGES - 1 ? model->gallery.owner[plane] + 1 : 0;
        ncg_buffer_add(&files[NCG_DELPHI_CLAYERS + index], &person, sizeof person);
    }
}

static neocog_status add_people(const neocog_model *model, ncg_buffer *file, ncg_error *error)
{
    for (int32_t person = 0; person < neocog_model_people(model); person++) {
        const char *name = neocog_model_name(model, person);
        if (strpbrk(name, "\r\n\x1a")) {
            return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                            "people.txt holds a name a line, and \"%s\" has a line break; train "
                            "with another name for that person",
                            name);
        }
        ncg_buffer_printf(file, "%s\n", name);
    }
    return NEOCOG_OK;
}

static void add_settings(const neocog_model *model, ncg_buffer *file)
{
    const ncg_cropping *cropping = ncg_model_cropping(model);
    ncg_buffer_printf(file, "threshold = ");
    ncg_add_number(file, model->thresholds.naming);
    ncg_buffer_printf(file, "\nfaces = %s\nmin-face = %d\nwidth = %d\nheight = %d\n",
                      ncg_delphi_face_modes[cropping->mode], cropping->min_face, cropping->width,
                      cropping->height);
    if (cropping->search != NCG_SEARCH_PLAIN) {
        ncg_buffer_printf(file, "search = %d\n", cropping->search);
    }
    if (cropping->detector[0]) {
        ncg_buffer_printf(file, "detector = %s\n", cropping->detector);
    }
}

neocog_status neocog_model_export(neocog_context *context, const neocog_model *model,
                                  const char *folder, neocog_real real)
{
    ncg_error *error = &context->error;
    if (!model || !folder || !folder[0] || real < NEOCOG_SINGLE || real > NEOCOG_EXTENDED ||
        real % 2 != 0) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "exporting needs a model, a folder and one of the four real types");
    }
    NCG_TRY(ncg_need_neocognitron(
        model, "be written as a Delphi repository; train with --network chapter", error));
    NCG_TRY(check_network(&model->network, error));
    ncg_buffer files[NCG_DELPHI_FILES] = {0};
    for (int stage = 0; stage < NCG_CHAPTER_STAGES; stage++) {
        add_stage(model, stage, real, files);
    }
    add_settings(model, &files[NCG_DELPHI_SETTINGS]);
    neocog_status status = add_people(model, &files[NCG_DELPHI_PEOPLE], error);
    for (int i = 0; status == NEOCOG_OK && i < NCG_DELPHI_FILES; i++) {
        if (files[i].failed) {
            status = ncg_memory_was_for(error, ncg_fail_memory(error), "%s", ncg_delphi_names[i]);
        }
    }
    if (status == NEOCOG_OK) {
        status = ncg_delphi_replace(context, folder, files);
    }
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        ncg_buffer_release(&files[i]);
    }
    return status;
}
