/* From a filter's rule to its learner. */
#include "neocog/algebra/algebra.h"
#include "neocog/train/learners.h"

/* Like the cells that they are compared with, these are never negative. */
static void draw_patches(const ncg_level *level, ncg_random *random)
{
    const ncg_s_cells *filter = &level->filter;
    for (const ncg_s_bank *bank = filter->banks; bank < filter->banks + filter->bank_count;
         bank++) {
        ncg_matrix a = ncg_matrix_at(bank->a, (size_t)bank->planes, ncg_connections(level, bank));
        for (size_t i = 0; i < a.rows * a.columns; i++) {
            a.at[i] = ncg_random_unit(random);
        }
        ncg_normalise_rows(a);
    }
}

static void keep_grown(const ncg_lesson *lesson, int level, int used)
{
    const ncg_level *filter = lesson->level;
    if (used == filter->planes) {
        ncg_note(lesson->context,
                 "%s grew all the %d planes that it may; for it to stop by itself, give it more "
                 "`planes` or a lower `learning-theta`",
                 filter->name, used);
    } else {
        ncg_note(lesson->context, "%s grew %d plane%s", filter->name, used, used == 1 ? "" : "s");
    }
    ncg_keep_planes(&lesson->network->hierarchy, level, used);
}

neocog_status ncg_learn_level(neocog_context *context, ncg_network *network, int level,
                              const neocog_faces *pictures, ncg_random *random)
{
    ncg_lesson lesson = {context, network, &network->hierarchy.levels[level], pictures, random};
    const ncg_s_cells *filter = &lesson.level->filter;
    if (filter->learning.kind == NCG_LEARN_IMPRINT) {
        return ncg_imprint(context, &network->hierarchy, level, pictures, random);
    }
    if (filter->output == NCG_S_DISTANCE) {
        draw_patches(lesson.level, random);
        return NEOCOG_OK;
    }
    int used = 0;
    NCG_TRY(filter->learning.kind == NCG_LEARN_SEED_CELLS
                ? ncg_learn_seed_cells(&lesson, &used)
                : ncg_learn_by_competition(&lesson, &used));
    if (filter->learning.grows) {
        keep_grown(&lesson, level, used);
    }
    return NEOCOG_OK;
}
