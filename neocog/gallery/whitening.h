/* The whitening W, which shrinks the directions in which one person's views differ, and the
 * templates made with it. */
#ifndef NCG_GALLERY_WHITENING_H
#define NCG_GALLERY_WHITENING_H

#include "base/random.h"
#include "neocog/algebra/algebra.h"
#include "neocog/model/model.h"

/* Rows are worked on in blocks of at most this many. */
enum { NCG_WHITENING_BLOCK = 512 };

/* After any failure too, release `arena`. */
typedef struct {
    const ncg_algebra *algebra;
    ncg_arena arena;
    float *mean;
    ncg_matrix basis; /* as in ncg_gallery */
    float *gain;
    ncg_matrix rivals;  /* Z: some people's whitened means */
    ncg_matrix weights; /* (Z·Zᵀ + ridge·I)⁻¹ */
    float *scratch;
} ncg_whitening;

/* Fits to `residuals`, each a view less its person's mean, leaving out the rows marked in `unused`.
 * `freedom` is the rows used less their people. The mean is left at zero for the caller to fill. */
neocog_status ncg_whitening_fit(ncg_whitening *whitening, const ncg_algebra *algebra,
                                const ncg_enrolment *enrolment, ncg_matrix residuals,
                                const bool *unused, size_t freedom, ncg_random *random);

neocog_status ncg_whitening_load(ncg_whitening *whitening, const ncg_algebra *algebra,
                                 const neocog_model *model);
/* Into a gallery with room for its rank. */
void ncg_whitening_store(const ncg_whitening *whitening, ncg_gallery *gallery);

/* Each row f becomes W(f − mean), scaled to length 1. */
void ncg_whiten(const ncg_whitening *whitening, ncg_matrix rows);

/* Gives room for `count` rivals, up to a block. Fill the rows with people's means, then settle. */
neocog_status ncg_rivals_begin(ncg_whitening *whitening, size_t count);
neocog_status ncg_rivals_settle(ncg_whitening *whitening, float ridge);

/* Each row, a person's mean, becomes their template among whitened faces. */
void ncg_make_templates(const ncg_whitening *whitening, ncg_matrix rows);
/* Multiplies such templates by W, so that the plan can apply them to faces as they come, and stores
 * them as halves. */
void ncg_store_templates(const ncg_whitening *whitening, ncg_matrix rows, uint16_t *templates);

void ncg_to_halves(uint16_t *halves, const float *values, size_t count);
void ncg_from_halves(float *values, const uint16_t *halves, size_t count);
void ncg_scale_halves(uint16_t *halves, float factor, size_t count);

#endif
