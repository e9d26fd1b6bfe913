/* Holds whatever a parser accepted to what the rest of the library takes for granted. */
#ifndef TESTS_FUZZ_MODELS_H
#define TESTS_FUZZ_MODELS_H

#include "kernels/neocognitron/backend.h"
#include "neocog/context/context.h"
#include "neocog/model/model.h"
#include "tests/fuzz/fuzz.h"

/* Far below the real limits, so that no run takes long. */
enum { FUZZ_OPERATIONS = 300000 };

static inline void fuzz_plan(const ncg_plan *plan)
{
    double operations = 0;
    for (int i = 1; i < plan->layer_count; i++) {
        const ncg_layer *layer = &plan->layers[i];
        REQUIRE(layer->input >= 0 && layer->input < i && layer->planes > 0);
        REQUIRE(layer->needed.first >= 0 && layer->needed.count > 0 &&
                layer->needed.first + layer->needed.count <= layer->side);
        operations +=
            (double)ncg_layer_cells(layer) * (double)(1 + ncg_plan_connections(plan, layer));
    }
    if (operations > FUZZ_OPERATIONS) {
        return;
    }
    uint8_t crop[NEOCOG_CROP_BYTES];
    for (size_t i = 0; i < sizeof crop; i++) {
        crop[i] = (uint8_t)(i * i / 97);
    }
    neocog_candidate best = {NEOCOG_NOBODY, 0};
    ncg_job job = {.crops = {.pixels = crop, .count = 1}, .layer = plan->layer_count - 1};
    float *cells = job.cells = malloc(ncg_layer_cells(ncg_plan_last(plan)) * sizeof(float));
    if (plan->readout.outputs > 0) {
        job = (ncg_job){.crops = job.crops, .layer = NCG_TO_SCORES, .top = 1, .best = &best};
    }
    ncg_engine *engine;
    ncg_error error;
    REQUIRE(cells &&
            ncg_backend_cpu.prepare(plan, &(ncg_settings){0}, &engine, &error) == NEOCOG_OK);
    REQUIRE(ncg_backend_cpu.run(engine, &job, &error) == NEOCOG_OK);
    REQUIRE(best.person >= NEOCOG_NOBODY && best.person < NCG_MAX(plan->readout.outputs, 1));
    ncg_backend_cpu.release(engine);
    free(cells);
}

/* About how many multiplications a picture of that width takes; at least its cells. */
static inline double fuzz_cost(const ncg_hierarchy *hierarchy, int width)
{
    double cost = 0;
    for (int i = 0; i < hierarchy->level_count; i++) {
        const ncg_level *level = &hierarchy->levels[i];
        int window = 1;
        for (int map = 0; map < level->scales * level->groups; map++) {
            window = NCG_MAX(
                window, ncg_level_windows(level, map / level->groups, map % level->groups).size);
        }
        double planes = level->kind == NCG_LEVEL_FILTER ? level[-1].planes : 1;
        cost += (double)ncg_level_cells(hierarchy, i, width) * planes * window * window;
    }
    return cost;
}

/* Each level must compile, and give just the cells that its maps promise. */
static inline void fuzz_hierarchy(const ncg_hierarchy *hierarchy, int width)
{
    width = hierarchy->width > 0 ? hierarchy->width : NCG_MIN(width, ncg_widest(hierarchy));
    if (fuzz_cost(hierarchy, width) > 3 * FUZZ_OPERATIONS) {
        return;
    }
    ncg_arena arena = {0};
    neocog_context *context = neocog_context_new();
    REQUIRE(context && neocog_set(context, "threads", "1") == NEOCOG_OK &&
            neocog_set(context, "backend", "cpu") == NEOCOG_OK);
    neocog_picture picture = {NULL, width, hierarchy->height, hierarchy->levels[0].planes};
    picture.pixels = ncg_arena_take(&arena, ncg_pixel_bytes(picture), 1);
    for (int level = hierarchy->level_count - 2; level < hierarchy->level_count; level++) {
        size_t count = ncg_level_cells(hierarchy, level, width);
        float *cells = malloc(count * sizeof *cells);
        ncg_probe probe;
        REQUIRE(cells && ncg_probe_open(&probe, hierarchy, level, &context->error) == NEOCOG_OK);
        cells[count - 1] = -12345;
        REQUIRE(ncg_probe_run(context, &probe, &picture, 1, cells) == NEOCOG_OK);
        REQUIRE(cells[count - 1] != -12345);
        ncg_probe_close(&probe);
        free(cells);
    }
    neocog_context_free(context);
    ncg_arena_release(&arena);
}

/* Frees the model. */
static inline void fuzz_model(neocog_model *model, neocog_status status, const ncg_error *error)
{
    if (ncg_model_finish(model, status, &model) != NEOCOG_OK) {
        REQUIRE(error->text[0] != '\0');
        return;
    }
    for (int32_t person = 0; person < neocog_model_people(model); person++) {
        REQUIRE(neocog_model_find(model, neocog_model_name(model, person)) == person);
    }
    fuzz_plan(&model->network.plan);
    neocog_model_free(model);
}

#endif
