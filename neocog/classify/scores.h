/* From a classifier's output to probabilities, and the best of them. */
#ifndef NCG_CLASSIFY_SCORES_H
#define NCG_CLASSIFY_SCORES_H

#include "neocog/graph/graph.h"

/* Whether the first output is a softmax, perhaps reshaped or copied since. */
bool ncg_ends_in_softmax(const ncg_graph *graph);

void ncg_apply_softmax(float *scores, int count);

/* Fills best[top], which is at most `count`. Of equal scores the lower index comes first. */
void ncg_best_classes(const float *scores, int count, int top, neocog_class *best);

#endif
