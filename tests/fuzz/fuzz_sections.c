/* The body of a model file of version 2, and the description in it. */
#include <math.h>

#include "neocog/store/model_file.h"
#include "tests/fuzz/models.h"

/* What was accepted must score its own faces, and lose a person, without any weights. */
static void use(neocog_context *context, const neocog_model *model)
{
    const neocog_faces *faces = neocog_model_pictures(model);
    for (size_t i = 0; i < faces->count; i++) {
        int32_t person;
        neocog_candidate best;
        uint8_t crop[NEOCOG_CROP_BYTES];
        neocog_vectors face = {neocog_faces_vector(faces, i), 1, NULL};
        REQUIRE(neocog_recognize_vectors(context, model, face, NULL, &person, &best) == NEOCOG_OK);
        REQUIRE(isfinite(best.score) && neocog_model_name(model, best.person));
        REQUIRE(ncg_faces_as_crop(faces, i, crop));
    }
    neocog_model *fewer = NULL;
    if (faces->people > 0) {
        REQUIRE(neocog_remove(context, model, neocog_model_name(model, 0), &fewer) == NEOCOG_OK);
        REQUIRE(isfinite(neocog_model_threshold(fewer)));
    }
    neocog_model_free(fewer);
}

/* It must run, and score any features. Fitting again would take too long. */
static void use_classifier(neocog_context *context, const neocog_model *model)
{
    fuzz_hierarchy(&model->network.hierarchy, 9);
    const neocog_faces *faces = neocog_model_pictures(model);
    float *features = calloc(neocog_model_features(model), sizeof *features);
    for (size_t i = 0; features && i < faces->count; i++) {
        int32_t person;
        neocog_candidate best;
        uint8_t crop[NEOCOG_CROP_BYTES];
        REQUIRE(neocog_recognize_vectors(context, model, (neocog_vectors){features, 1, NULL}, NULL,
                                         &person, &best) == NEOCOG_OK);
        REQUIRE(neocog_model_name(model, best.person) && ncg_faces_as_crop(faces, i, crop));
    }
    free(features);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    neocog_model *model;
    ncg_error error;
    error.text[0] = '\0';
    REQUIRE(ncg_model_new(&model, &error) == NEOCOG_OK);
    neocog_status status = ncg_model_parse_sections(bytes, size, "file", model, &error);
    if (ncg_model_finish(model, status, &model) != NEOCOG_OK) {
        REQUIRE(error.text[0] != '\0');
        return 0;
    }
    neocog_context *context = neocog_context_new();
    REQUIRE(context && neocog_set(context, "threads", "1") == NEOCOG_OK);
    (ncg_model_is_graph(model) ? use_classifier : use)(context, model);
    neocog_context_free(context);
    neocog_model_free(model);
    return 0;
}
