#include <linear.h>
#include <stdlib.h>

#include "neocog/gallery/modules/svm.h"

/* The rows' addresses and the rows follow it in one block. */
struct ncg_svm_rows {
    struct problem problem;
};

static void stay_silent(const char *text)
{
    (void)text;
}

__attribute__((constructor)) static void start(void)
{
    set_print_string_function(stay_silent);
}

/* Each row ends with a feature of 1, whose weight is the bias, and with the index −1. */
static ncg_svm_rows *copy_rows(const float *const *rows, size_t count, size_t features)
{
    size_t each = sizeof(void *) + (features + 2) * sizeof(struct feature_node);
    ncg_svm_rows *copy = malloc(sizeof *copy + count * each);
    if (!copy) {
        return NULL;
    }
    struct problem *problem = &copy->problem;
    *problem = (struct problem){.l = (int)count, .n = (int)features + 1, .bias = 1};
    problem->x = (struct feature_node **)(copy + 1);
    struct feature_node *next = (struct feature_node *)(problem->x + count);
    for (size_t row = 0; row < count; row++) {
        problem->x[row] = next;
        for (size_t i = 0; i <= features; i++) {
            *next++ = (struct feature_node){(int)i + 1, i < features ? rows[row][i] : 1};
        }
        *next++ = (struct feature_node){-1, 0};
    }
    return copy;
}

/* The primal solver draws no random numbers, so its result is always the same, and threads may
 * run it at once. */
static void fit(const ncg_svm_rows *rows, const double *signs, double cost, float *weights,
                float *bias)
{
    struct problem problem = rows->problem;
    problem.y = (double *)signs;
    struct parameter settings = {.solver_type = L2R_L2LOSS_SVC, .eps = 1e-3, .C = cost};
#if LIBLINEAR_VERSION >= 240
    settings.regularize_bias = 1;
#endif
    struct model *model = train(&problem, &settings);
    int side = model->label[0] != 1;
    for (int i = 1; i < problem.n; i++) {
        weights[i - 1] = (float)get_decfun_coef(model, i, side);
    }
    *bias = (float)get_decfun_bias(model, side);
    free_and_destroy_model(&model);
}

NCG_MODULE_TABLE ncg_svm neocog_module = {{NCG_SVM_VERSION, "LIBLINEAR"}, copy_rows, fit};
