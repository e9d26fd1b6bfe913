/* Builds a program: chooses a method for each layer, and has its file add the steps. */
#include <stdio.h>
#include <string.h>

#include "kernels/neocognitron/cpu/program.h"

typedef enum { GENERAL, BANDS, FOURIER } method;

static method choose(const ncg_plan *plan, int filter, int target, ncg_span cells, bool general)
{
    if (!general && ncg_bands_suit(plan, filter, target)) {
        return BANDS;
    }
    return !general && ncg_fourier_suits(plan, filter, cells) ? FOURIER : GENERAL;
}

static method method_of(const ncg_program *program, int filter)
{
    return choose(program->plan, filter, program->target, program->needed[filter],
                  program->general);
}

void ncg_program_describe(const ncg_plan *plan, const ncg_settings *settings, char *text,
                          size_t size)
{
    static const char *const names[] = {
        [GENERAL] = "general", [BANDS] = "fused Toom-Cook", [FOURIER] = "fused Fourier"};
    snprintf(text, size, "%s", ncg_cpu_isa_find(settings->isa)->name);
    for (int i = 0; i < plan->layer_count; i++) {
        const ncg_layer *layer = &plan->layers[i];
        if (ncg_layer_has_s_cells(layer)) {
            method chosen =
                choose(plan, i, plan->layer_count - 1, layer->needed, settings->general);
            size_t used = strlen(text);
            snprintf(text + used, size - used, ", stage %d %s", layer->stage, names[chosen]);
        }
    }
}

static void add_layer(ncg_program *program, int layer)
{
    static void (*const add_filter[])(ncg_program *, int) = {
        [GENERAL] = ncg_add_filter, [BANDS] = ncg_add_bands, [FOURIER] = ncg_add_fourier};
    const ncg_layer *shape = &program->plan->layers[layer];
    bool last = layer == program->target;
    switch (shape->kind) {
    case NCG_LAYER_INPUT:
        /* The contrast reads the crop itself. */
        if (last || shape[1].kind != NCG_LAYER_CONTRAST) {
            ncg_add_input(program);
        }
        break;
    case NCG_LAYER_CONTRAST:
        ncg_add_contrast(program, layer);
        break;
    case NCG_LAYER_INHIBITION:
        /* A filter makes its own V-cells as it goes. */
        if (last) {
            ncg_add_inhibition(program, layer);
        }
        break;
    case NCG_LAYER_FILTER:
        if (ncg_layer_is_linear(shape)) {
            ncg_add_linear_filter(program, layer);
        } else {
            add_filter[method_of(program, layer)](program, layer);
        }
        break;
    case NCG_LAYER_POOL:
        if (method_of(program, layer - 1) != BANDS) {
            ncg_add_pool(program, layer);
        }
        break;
    }
}

bool ncg_program_build(ncg_program *program, const ncg_plan *plan, const ncg_settings *settings,
                       int target)
{
    *program = (ncg_program){.plan = plan,
                             .isa = ncg_cpu_isa_find(settings->isa),
                             .target = target,
                             .general = settings->general};
    ncg_plan_needed(plan, target, program->needed);
    for (int layer = 0; layer <= target && !program->arena.failed; layer++) {
        program->stage = NCG_MAX(plan->layers[layer].stage, 1);
        add_layer(program, layer);
    }
    return !program->arena.failed;
}
