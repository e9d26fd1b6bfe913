/* The equations of plan.h as plain loops, summed in double precision: the oracle. */
#ifndef NCG_KERNELS_NEOCOGNITRON_REFERENCE_LAYERS_H
#define NCG_KERNELS_NEOCOGNITRON_REFERENCE_LAYERS_H

#include "kernels/neocognitron/plan.h"

/* Fills cells[index], as [plane][row][column], from the crop or the layers before it. */
void ncg_reference_layer(const ncg_plan *plan, int index, const uint8_t *crop, float *const *cells);

/* The read-out's answers to the last layer's cells. */
void ncg_reference_answers(const ncg_plan *plan, const float *u, float *answers);

#endif
