/* Holds whatever a parser accepted to what the rest of the library takes for granted. */
#ifndef TESTS_FUZZ_MODELS_H
#define TESTS_FUZZ_MODELS_H

#include "kernels/neocognitron/backend.h"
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
