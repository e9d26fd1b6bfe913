/* Stored models give the cells and scores that they gave when they were released, on every back
 * end. tests/released/README.md describes the data. Only neocog.h's functions are called. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "neocog/neocog.h"
#include "tests/support/harness.h"

#define KEPT "tests/released/"
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { FACES = 3, PGM_HEADER = 14, FEATURES = -1, SCORES = -2 };

/* As shares of an array's largest value. A trained S-cell multiplies rounding by θ/(1−θ). */
static const float FP32 = 1e-3F;
static const float FP16 = 2e-2F;

static const struct {
    const char *model, *cells;
    bool has_contrast; /* which cuda-chapter refuses */
} stored[] = {
    {KEPT "robust.ncg", KEPT "robust.cells", true},
    {KEPT "chapter.ncg", KEPT "chapter.cells", false},
    {KEPT "uneven.ncg", KEPT "uneven.cells", false},
    {KEPT "two-stages.ncg", KEPT "two-stages.cells", true},
    {"tests/formats/v1-delphi", KEPT "delphi.cells", false},
};

typedef struct {
    const char *backend, *setting, *value;
    size_t batch; /* large enough to take the kernels for large batches */
} variant;

static const variant variants[] = {
    {"reference", "threads", "0", FACES}, {"cpu", "isa", "avx512", 14},
    {"cpu", "isa", "avx2", 14},           {"cpu", "isa", "portable", 14},
    {"cpu", "threads", "1", 14},          {"cpu", "threads", "3", 14},
    {"cpu", "kernels", "general", 14},    {"cpu", "precision", "fp32", 14},
    {"cuda", "precision", "fast", 2500},  {"cuda", "precision", "fp32", 2500},
    {"cuda", "kernels", "general", 2500}, {"cuda-chapter", "threads", "0", 100},
};

/* Every `step`th of [FACES][planes][side][side], as multiples of largest / INT16_MAX. */
typedef struct {
    char name[16];
    size_t planes, side, step;
    float largest;
    int16_t *values;
} kept_array;

typedef struct {
    const variant *variant;
    const char *path;
    neocog_context *context;
    neocog_model *model;
    const uint8_t *crops; /* the FACES faces again and again, for the variant's batch */
} trial;

static size_t cells_of(const kept_array *array)
{
    return array->planes * array->side * array->side;
}

static kept_array read_array(FILE *file)
{
    kept_array array = {0};
    char line[128];
    ck_assert(fgets(line, sizeof line, file));
    char *rest = strchr(line, ' ');
    ck_assert(rest);
    snprintf(array.name, sizeof array.name, "%.*s", (int)(rest - line), line);
    array.planes = strtoul(rest, &rest, 10);
    array.side = strtoul(rest, &rest, 10);
    array.step = strtoul(rest, &rest, 10);
    array.largest = strtof(rest, NULL);
    size_t count = (FACES * cells_of(&array) + array.step - 1) / array.step;
    array.values = calloc(count, sizeof *array.values);
    ck_assert(array.values && fread(array.values, sizeof *array.values, count, file) == count);
    return array;
}

static uint8_t *read_crops(size_t count)
{
    uint8_t *crops = calloc(count, NEOCOG_CROP_BYTES);
    FILE *file = fopen(KEPT "faces.pgm", "rb");
    ck_assert(crops && file && fseek(file, PGM_HEADER, SEEK_SET) == 0);
    ck_assert(fread(crops, NEOCOG_CROP_BYTES, FACES, file) == FACES);
    fclose(file);
    for (size_t i = (size_t)FACES * NEOCOG_CROP_BYTES; i < count * NEOCOG_CROP_BYTES; i++) {
        crops[i] = crops[i - (size_t)FACES * NEOCOG_CROP_BYTES];
    }
    return crops;
}

/* Tensor cores serve the scores and features, and the last pool and mix. */
static float tolerance(const trial *self, int layer)
{
    bool halves = strcmp(self->variant->value, "fast") == 0;
    bool at_end = layer < 0 || layer >= neocog_model_layers(self->model) - 2;
    return halves && at_end ? FP16 : FP32;
}

static neocog_status compute(const trial *self, int layer, size_t count, float *values)
{
    neocog_crops crops = {self->crops, count, NEOCOG_MEMORY_HOST};
    if (layer == SCORES) {
        return neocog_scores(self->context, self->model, crops, values);
    }
    return layer == FEATURES ? neocog_features(self->context, self->model, crops, values)
                             : neocog_activity(self->context, self->model, crops, layer, values);
}

static void hold_to(const trial *self, const kept_array *kept, int layer, size_t count)
{
    size_t cells = cells_of(kept);
    float *values = calloc(count * cells, sizeof *values);
    ck_assert(values);
    assert_ok(self->context, compute(self, layer, count, values));
    float allowed = tolerance(self, layer) * kept->largest;
    for (size_t i = 0; i < count * cells; i += kept->step) {
        size_t place = i % (FACES * cells) / kept->step;
        float expected = (float)kept->values[place] * kept->largest / INT16_MAX;
        if (!(fabsf(values[i] - expected) <= allowed)) {
            ck_abort_msg("%s on %s with %s=%s: %s, value %zu of face %zu of %zu is %g, not %g ± %g",
                         self->path, self->variant->backend, self->variant->setting,
                         self->variant->value, kept->name, i % cells, i / cells, count, values[i],
                         expected, allowed);
        }
    }
    free(values);
}

static void hold_layers(const trial *self, FILE *file)
{
    for (int i = 0; i < neocog_model_layers(self->model); i++) {
        const neocog_layer *layer = neocog_model_layer(self->model, i);
        kept_array kept = read_array(file);
        ck_assert_str_eq(layer->name, kept.name);
        ck_assert_uint_eq(layer->planes, kept.planes);
        ck_assert_uint_eq(layer->side, kept.side);
        hold_to(self, &kept, i, FACES);
        free(kept.values);
    }
}

static void hold_results(const trial *self, FILE *file)
{
    kept_array features = read_array(file);
    ck_assert_str_eq(features.name, "features");
    ck_assert_uint_eq(neocog_model_features(self->model), features.planes);
    hold_to(self, &features, FEATURES, FACES);
    free(features.values);

    kept_array scores = read_array(file);
    ck_assert_uint_eq(neocog_model_people(self->model), scores.planes);
    hold_to(self, &scores, SCORES, 1);
    hold_to(self, &scores, SCORES, self->variant->batch);
    free(scores.values);
}

static neocog_context *context_for(const variant *tested)
{
    neocog_context *context = neocog_context_new();
    assert_ok(context, neocog_set(context, "backend", tested->backend));
    assert_ok(context, neocog_set(context, tested->setting, tested->value));
    return context;
}

START_TEST(cells_and_scores_are_as_released)
{
    const variant *tested = &variants[_i];
    uint8_t *crops = read_crops(tested->batch);
    trial self = {.variant = tested, .context = context_for(tested), .crops = crops};
    for (size_t i = 0; i < COUNT(stored); i++) {
        if (stored[i].has_contrast && strcmp(tested->backend, "cuda-chapter") == 0) {
            continue;
        }
        self.path = stored[i].model;
        assert_ok(self.context, neocog_model_load(self.context, self.path, &self.model));
        FILE *file = fopen(stored[i].cells, "rb");
        ck_assert(file);
        hold_layers(&self, file);
        hold_results(&self, file);
        ck_assert_str_eq(neocog_backend_used(self.context), tested->backend);
        fclose(file);
        neocog_model_free(self.model);
    }
    neocog_context_free(self.context);
    free(crops);
}
END_TEST

/* New faces must be cut as the enrolled ones were. */
START_TEST(pictures_are_cropped_as_released)
{
    const char *paths[FACES] = {"datasets/orl/s1/6.png", "datasets/orl/s2/7.png",
                                "datasets/orl/s9/1.png"};
    const char *people[FACES] = {"s1", "s2", "s9"};
    neocog_context *context = neocog_context_new();
    neocog_model *model;
    assert_ok(context, neocog_model_load(context, stored[0].model, &model));
    neocog_read_options options = NEOCOG_INIT(neocog_read_options);
    options.like = model;
    neocog_faces *faces;
    assert_ok(context, neocog_faces_from_files(context, paths, people, FACES, &options, &faces));
    ck_assert_uint_eq(neocog_faces_count(faces), FACES);
    uint8_t *kept = read_crops(FACES);
    ck_assert(!memcmp(neocog_faces_crops(faces).pixels, kept, (size_t)FACES * NEOCOG_CROP_BYTES));
    free(kept);
    neocog_faces_free(faces);
    neocog_model_free(model);
    neocog_context_free(context);
}
END_TEST

static void exit_if_missing(void *user, const neocog_part *part)
{
    if (!part->available && strcmp(part->name, user) == 0) {
        _exit(EXIT_FAILURE);
    }
}

/* Asked in a child, because CUDA would not survive the fork that starts each test. */
static bool has_backend(const char *name)
{
    pid_t child = fork();
    if (child == 0) {
        neocog_list_parts("backend", exit_if_missing, (void *)name);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return !WIFEXITED(status) || WEXITSTATUS(status) != EXIT_FAILURE;
}

static bool has_instructions(const char *name)
{
    bool avx512 = false;
    bool avx2 = false;
#if defined(__x86_64__)
    avx512 = __builtin_cpu_supports("avx512f");
    avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return (avx512 || strcmp(name, "avx512") != 0) && (avx2 || strcmp(name, "avx2") != 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, pictures_are_cropped_as_released);
    for (int i = 0; i < (int)COUNT(variants); i++) {
        const variant *tested = &variants[i];
        if (!has_instructions(tested->value)) {
            skip_tests(tested->value, "this processor lacks it");
        } else if (!has_backend(tested->backend)) {
            skip_tests(tested->backend, "it cannot run here; `neocog info` says why");
        } else {
            tcase_add_loop_test(tests, cells_and_scores_are_as_released, i, i + 1);
        }
    }
}
