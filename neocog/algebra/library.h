/* The table of the `linalg` module, which wraps OpenBLAS and LAPACKE. */
#ifndef NCG_ALGEBRA_LIBRARY_H
#define NCG_ALGEBRA_LIBRARY_H

#include "base/module.h"
#include "neocog/algebra/algebra.h"

enum { NCG_LINALG_VERSION = 2 };

/* Each works on the calling thread between `enter` and `leave`. Those that return a number return
 * LAPACK's `info`, which is 0 for success. algebra.h says what they do. */
struct ncg_linalg {
    ncg_module module;
    void (*enter)(void);
    void (*leave)(void);
    /* One of the buffers that it works in. It keeps those given back, and maps others at need. */
    void *(*take_buffer)(void);
    void (*give_buffer)(void *buffer);
    const char *(*version)(void);
    void (*multiply)(ncg_matrix c, float beta, float alpha, ncg_matrix a, ncg_matrix b);
    int (*eigen)(ncg_matrix symmetric, float *values);
    int (*orthonormalise)(ncg_matrix rows, float *scratch);
    int (*solve)(ncg_matrix positive, ncg_matrix rows);
};

#endif
