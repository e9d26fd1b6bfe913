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

neocog_status ncg_fit_svm(neocog_context *context, ncg_labelled set, double cost,
                          ncg_class_readout *classifier)
{
    const ncg_svm *svm;
    NCG_TRY(load(&svm, &context->error));
    size_t features = classifier->features;
    ncg_svm_rows *rows = svm->copy_rows(set.rows, set.count, features);
    /* The solver keeps a few vectors as long as a row or a column, and cannot fail. */
    bool room = rows && ncg_memory_has_room(16 * sizeof(double) * (set.count + features));
    neocog_status status = room ? NEOCOG_OK : ncg_fail_memory(&context->error);
    for (size_t i = 0; status == NEOCOG_OK && i < classifier->classes; i++) {
        float *weights = memset(classifier->weights + i * features, 0, features * sizeof(float));
        size_t members = 0;
        for (size_t row = 0; row < set.count; row++) {
            members += set.classes[row] == (int32_t)i;
        }
        classifier->bias[i] = members > 0 ? 1 : -1;
        if (members > 0 && members < set.count) {
            svm->fit(rows, set.classes, (int32_t)i, cost, weights, &classifier->bias[i]);
        }
        status = ncg_progress(context, "fitting", i + 1, classifier->classes);
    }
    free(rows);
    return status;
}
