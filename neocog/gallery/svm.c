/* A linear support vector machine for each class, by LIBLINEAR. */
#include "neocog/gallery/modules/svm.h"

#include <stdlib.h>
#include <string.h>

#include "neocog/gallery/classifiers.h"

static neocog_status load(const ncg_svm **svm, ncg_error *error)
{
    return ncg_module_load("liblinear", NCG_SVM_VERSION, "liblinear-dev", (const void **)svm,
                           error);
}

neocog_status ncg_load_svm(ncg_error *error)
{
    const ncg_svm *svm;
    return load(&svm, error);
}

typedef struct {
    const ncg_svm *svm;
    ncg_labelled set;
    double cost;
    ncg_class_readout *classifier;
    ncg_svm_rows *rows;
    double *signs; /* [worker][row] */
    size_t first;  /* of the classes that are being fitted */
} machines;

static void fit_class(void *shared, size_t task, int worker)
{
    const machines *self = shared;
    size_t index = self->first + task;
    size_t features = self->classifier->features;
    float *weights =
        memset(self->classifier->weights + index * features, 0, features * sizeof(float));
    double *signs = self->signs + (size_t)worker * self->set.count;
    size_t members = 0;
    for (size_t row = 0; row < self->set.count; row++) {
        signs[row] = self->set.classes[row] == (int32_t)index ? 1 : -1;
        members += signs[row] > 0;
    }
    self->classifier->bias[index] = members > 0 ? 1 : -1;
    if (members > 0 && members < self->set.count) {
        self->svm->fit(self->rows, signs, self->cost, weights, &self->classifier->bias[index]);
    }
}

neocog_status ncg_fit_svm(neocog_context *context, ncg_labelled set, double cost,
                          ncg_class_readout *classifier)
{
    machines self = {.set = set, .cost = cost, .classifier = classifier};
    NCG_TRY(load(&self.svm, &context->error));
    size_t workers = (size_t)ncg_threads_count(context->settings.threads);
    self.rows = self.svm->copy_rows(set.rows, set.count, classifier->features);
    self.signs = calloc(workers * set.count, sizeof *self.signs);
    /* The solver keeps a few vectors as long as a row or a column, and cannot fail. */
    size_t vectors = workers * 16 * sizeof(double) * (set.count + classifier->features);
    bool room = self.rows && self.signs && ncg_memory_has_room(vectors);
    neocog_status status = room ? ncg_progress(context, "fitting", 0, classifier->classes)
                                : ncg_fail_memory(&context->error);
    while (status == NEOCOG_OK && self.first < classifier->classes) {
        size_t count = NCG_MIN(workers, classifier->classes - self.first);
        ncg_parallel(context->settings.threads, count, fit_class, &self);
        self.first += count;
        status = ncg_progress(context, "fitting", self.first, classifier->classes);
    }
    free(self.signs);
    free(self.rows);
    return status;
}
