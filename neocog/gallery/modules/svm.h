/* The table of the `liblinear` module. */
#ifndef NCG_GALLERY_MODULES_SVM_H
#define NCG_GALLERY_MODULES_SVM_H

#include <stdbool.h>

#include "base/module.h"

enum { NCG_SVM_VERSION = 1 };

typedef struct ncg_svm_rows ncg_svm_rows;

typedef struct {
    ncg_module module;
    /* A copy of rows[count][features] in the library's form, for free(). NULL without memory. */
    ncg_svm_rows *(*copy_rows)(const float *const *rows, size_t count, size_t features);
    /* Finds the least ½·(|weights|² + bias²) + cost·Σ max(1 − y·(weights·row + bias), 0)², where y
     * is 1 for the rows of class `chosen` and −1 for the others. Both occur. */
    void (*fit)(ncg_svm_rows *rows, const int32_t *classes, int32_t chosen, double cost,
                float *weights, float *bias);
} ncg_svm;

#endif
