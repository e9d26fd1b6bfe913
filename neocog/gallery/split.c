/* Seeded splits of a set into pictures to train on and pictures to test. */
#include "base/random.h"
#include "neocog/context/context.h"
#include "neocog/face/faces.h"

/* Leaves in `wanted` how many pictures of each person to train on. */
static neocog_status draw_people(neocog_context *context, const neocog_faces *faces,
                                 const neocog_split_options *options, ncg_random *random,
                                 size_t *wanted, size_t *order)
{
    for (size_t i = 0; i < faces->count; i++) {
        wanted[neocog_faces_person(faces, i)]++;
    }
    size_t shots = (size_t)options->shots;
    int drawn = 0;
    int too_few = 0;
    ncg_random_order(random, order, (size_t)faces->people);
    for (int32_t i = 0; i < faces->people; i++) {
        size_t *count = &wanted[order[i]];
        too_few += *count <= shots;
        *count = *count > shots && (options->people == 0 || drawn < options->people) ? shots : 0;
        drawn += *count > 0;
    }
    if (drawn < NCG_MAX(options->people, 1)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                        "%d of the %d people have more than %zu pictures, so that one is left to "
                        "test, and %d are needed; ask for fewer shots or people",
                        drawn, faces->people, shots, NCG_MAX(options->people, 1));
    }
    if (too_few > 0) {
        ncg_warn(context, "%d people have no more than %zu pictures, and count as strangers",
                 too_few, shots);
    }
    return NEOCOG_OK;
}

static neocog_status deal(neocog_context *context, const neocog_faces *faces,
                          const neocog_split_options *options, neocog_faces *train,
                          neocog_faces *test, ncg_arena *arena)
{
    size_t *wanted = NCG_TAKE(arena, size_t, faces->people);
    size_t *order = NCG_TAKE(arena, size_t, NCG_MAX(faces->count, (size_t)faces->people));
    if (!train || !test || arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    ncg_random random = {~options->seed}; /* unlike the training's, which may have the same seed */
    NCG_TRY(draw_people(context, faces, options, &random, wanted, order));
    train->cropping = test->cropping = faces->cropping;
    ncg_random_order(&random, order, faces->count);
    for (size_t i = 0; i < faces->count; i++) {
        size_t *left = &wanted[neocog_faces_person(faces, order[i])];
        NCG_TRY(ncg_faces_keep(*left > 0 ? train : test, faces, order[i], &context->error));
        *left -= *left > 0;
    }
    return NEOCOG_OK;
}

neocog_status neocog_faces_split(neocog_context *context, const neocog_faces *faces,
                                 const neocog_split_options *options, neocog_faces **train,
                                 neocog_faces **test)
{
    neocog_split_options chosen;
    ncg_read_options(&chosen, sizeof chosen, options);
    chosen.shots = chosen.shots == 0 ? 1 : chosen.shots;
    *train = *test = NULL;
    if (!faces || chosen.shots < 0 || chosen.people < 0) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "splitting needs a set, and counts that are not negative");
    }
    *train = neocog_faces_new();
    *test = neocog_faces_new();
    ncg_arena arena = {0};
    neocog_status status = deal(context, faces, &chosen, *train, *test, &arena);
    ncg_arena_release(&arena);
    if (status != NEOCOG_OK) {
        neocog_faces_free(*train);
        neocog_faces_free(*test);
        *train = *test = NULL;
    }
    return status;
}
