#include "neocog/train/levels.h"

#include "neocog/algebra/algebra.h"

static void draw_weights(const ncg_level *level, ncg_random *random)
{
    const ncg_s_cells *filter = &level->filter;
    for (const ncg_s_bank *bank = filter->banks; bank < filter->banks + filter->bank_count;
         bank++) {
        ncg_matrix a = ncg_matrix_at(bank->a, (size_t)bank->planes, ncg_connections(level, bank));
        for (size_t i = 0; i < a.rows * a.columns; i++) {
            a.at[i] = ncg_random_unit(random) - (filter->output == NCG_S_DISTANCE ? 0 : 0.5F);
        }
        ncg_normalise_rows(a);
    }
}

neocog_status ncg_learn_level(neocog_context *context, ncg_hierarchy *hierarchy, int level,
                              const neocog_faces *pictures, ncg_random *random)
{
    switch (hierarchy->levels[level].filter.learning.kind) {
    case NCG_LEARN_NOTHING:
        draw_weights(&hierarchy->levels[level], random);
        return NEOCOG_OK;
    case NCG_LEARN_IMPRINT:
        return ncg_imprint(context, hierarchy, level, pictures, random);
    default:
        return ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: its rule runs only on the plan", hierarchy->levels[level].name);
    }
}
