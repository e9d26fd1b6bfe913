/* The panels that show each class's strongest patches, and where in a picture they match. */
#include <math.h>

#include "neocog/draw/cards.h"

enum { CLASSES = 10, EACH_CLASS = 4, EXAMPLES = 5 };
enum { PHOTO = 140, WIDEST_PHOTO = 1120 }; /* pixels */
_Static_assert(CLASSES *EACH_CLASS <= NCG_STUDY_PLANES, "one study holds every class's planes");

/* Okabe and Ito's, which the colour-blind can tell apart. */
static const ncg_colour COLOURS[EACH_CLASS] = {
    {230, 159, 0}, {86, 180, 233}, {0, 158, 115}, {204, 121, 167}};

bool ncg_has_matches(const neocog_model *model)
{
    const ncg_hierarchy *hierarchy = &model->network.hierarchy;
    const ncg_level *last = &hierarchy->levels[hierarchy->level_count - 1];
    return last->kind == NCG_LEVEL_POOL && last->pool.whole && last->scales == 1 &&
           ncg_takes_extreme(last->pool.output) && ncg_level_learns(last - 1) &&
           (model->classifier.weights || model->classifier.stumps) && last->planes >= EACH_CLASS;
}

/* How much each feature raises a class's score. Under boosting, that is the sum of its stumps'
 * steps. */
static const float *weights_for(ncg_inspection *sheet, int32_t class)
{
    const ncg_class_readout *classifier = &sheet->model->classifier;
    if (classifier->weights) {
        return classifier->weights + (size_t) class * classifier->features;
    }
    float *weights = NCG_TAKE(&sheet->arena, float, classifier->features);
    for (size_t round = 0; weights && round < classifier->rounds; round++) {
        const ncg_stump *stump = &classifier->stumps[(size_t) class * classifier->rounds + round];
        weights[stump->feature] += stump->above - stump->below;
    }
    return weights;
}

/* The planes whose better match raises the class's score most. Returns how many of them raise it at
 * all: boosting may need only one. */
static int choose_for_class(ncg_study *self, const float *weights)
{
    const ncg_level *level = &self->sheet->hierarchy->levels[self->level];
    float sign = level->filter.output == NCG_S_DISTANCE ? -1 : 1;
    int *chosen = self->planes + self->count;
    for (int plane = 0; plane < level->planes; plane++) {
        int place = NCG_MIN(plane, EACH_CLASS);
        for (; place > 0 && sign * weights[plane] > sign * weights[chosen[place - 1]]; place--) {
            if (place < EACH_CLASS) {
                chosen[place] = chosen[place - 1];
            }
        }
        if (place < EACH_CLASS) {
            chosen[place] = plane;
        }
    }
    self->count += EACH_CLASS;
    int used = 0;
    while (used < EACH_CLASS && sign * weights[chosen[used]] > 0) {
        used++;
    }
    return used;
}

static ncg_picture draw_matches(const ncg_study *self, size_t index, int32_t class, int used)
{
    neocog_picture picture = self->pictures[index];
    double zoom = fmin((double)PHOTO / picture.height, (double)WIDEST_PHOTO / picture.width);
    neocog_box all = {0, 0, (int)ceil(picture.width * zoom), (int)ceil(picture.height * zoom)};
    ncg_picture canvas = ncg_new_canvas(self->sheet, all.width, all.height);
    ncg_draw_part(&canvas, all, picture, (neocog_box){0, 0, picture.width, picture.height});
    for (int rank = used; rank-- > 0;) {
        ncg_best_cell best = self->best[index * self->count + class * EACH_CLASS + rank];
        neocog_box box = {(int)(best.field.x * zoom), (int)(best.field.y * zoom),
                          (int)(best.field.width * zoom), (int)(best.field.height * zoom)};
        if (best.strength > -INFINITY) {
            ncg_draw_frame(&canvas, box, 2, COLOURS[rank]);
        }
    }
    return canvas;
}

static void show_class(const ncg_study *self, int32_t class, int used)
{
    ncg_inspection *sheet = self->sheet;
    ncg_panel *panel = ncg_add_panel(sheet, "%.100s: the planes of %s that speak most for it",
                                     neocog_model_name(sheet->model, class),
                                     sheet->hierarchy->levels[self->level].name);
    ncg_make_room(sheet, panel, EACH_CLASS + EXAMPLES,
                  "each projected back to the input, with its best windows; then, in its colour, "
                  "where it matches best in pictures of the class");
    for (int rank = 0; rank < used; rank++) {
        ncg_add_card(self, panel, class * EACH_CLASS + rank, &COLOURS[rank]);
    }
    for (size_t i = 0, shown = 0; i < self->picture_count && shown < EXAMPLES; i++) {
        if (self->classes[i] == class) {
            ncg_add_picture(panel, draw_matches(self, i, class, used), "");
            shown++;
        }
    }
}

neocog_status ncg_show_matches(ncg_inspection *sheet, const neocog_picture *picture)
{
    ncg_study self = {.sheet = sheet, .level = sheet->hierarchy->level_count - 2};
    int32_t classes = NCG_MIN(neocog_model_people(sheet->model), CLASSES);
    int used[CLASSES] = {0};
    for (int32_t class = 0; class < classes; class ++) {
        const float *weights = weights_for(sheet, class);
        if (!weights) {
            return ncg_fail_memory(&sheet->context->error);
        }
        used[class] = choose_for_class(&self, weights);
    }
    if (picture) {
        self.pictures[self.picture_count++] = *picture;
    } else {
        ncg_study_training_pictures(&self);
    }
    NCG_TRY(ncg_study_run(&self));
    ncg_panel *panel = NULL;
    if (picture) {
        panel = ncg_add_panel(sheet, "Where the planes that speak most for each class match best");
        ncg_make_room(sheet, panel, classes, "from the strongest: orange, blue, green, pink");
    }
    for (int32_t class = 0; class < classes; class ++) {
        if (panel) {
            ncg_add_picture(panel, draw_matches(&self, 0, class, used[class]),
                            neocog_model_name(sheet->model, class));
        } else {
            show_class(&self, class, used[class]);
        }
    }
    return NEOCOG_OK;
}
