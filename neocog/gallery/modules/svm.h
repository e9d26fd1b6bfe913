/* The table of the `liblinear` module. */
#ifndef NCG_GALLERY_MODULES_SVM_H
#define NCG_GALLERY_MODULES_SVM_H

#include "base/module.h"

enum { NCG_SVM_VERSION = 1 };

typedef struct ncg_svm_rows ncg_svm_rows;

typedef struct {
    ncg_module module;
    /* A copy of rows[count][features] in the library's form, for free(). NULL without memory. */
    ncg_svm_rows *(*copy_rows)(const float *const *rows, size_t count, size_t features);
    /* Finds the least ½·(|weights|² + bias²) + cost·Σ max(1 − sign·(weights·row + bias), 0)². Each
     * row's sign is 1 or −1, and both occur. Threads may share the rows. */
    void (*fit)(const ncg_svm_rows *rows, const double *signs, double cost, float *weights,
                float *bias);
} ncg_svm;

#endif
