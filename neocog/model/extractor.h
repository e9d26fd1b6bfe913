/* An extractor turns a batch of pictures into feature vectors. A plan is one and so is a graph, so
 * that code which works on features need know neither. It belongs to its context's thread. */
#ifndef NCG_MODEL_EXTRACTOR_H
#define NCG_MODEL_EXTRACTOR_H

#include "neocog/context/context.h"
#include "neocog/graph/input_form.h"
#include "neocog/neocog_graph.h"

typedef struct ncg_extractor ncg_extractor;

struct ncg_extractor {
    size_t picture_bytes;
    size_t length; /* of a feature vector */

    /* The rest is private. */
    neocog_context *context;
    neocog_status (*run)(ncg_extractor *self, const uint8_t *pictures, size_t count,
                         float *features);
    struct {
        const ncg_plan *plan;
        size_t expected;
        ncg_runner runner;
    } of_plan;
    struct {
        const neocog_graph *graph;
        int output;
        ncg_input_form form;
    } of_graph;
};

/* From crops to the cells of the last layer of the model's plan. The back end starts at the first
 * batch, and is the one that would finish `expected` crops soonest. The model outlives it. */
ncg_extractor ncg_model_extractor(neocog_context *context, const neocog_model *model,
                                  size_t expected);

/* From grey or RGB pictures of the form's size to the graph's value of index `output`. The graph
 * has one input, of which an item is one picture, and it outlives the extractor. */
neocog_status ncg_graph_extractor(neocog_context *context, const neocog_graph *graph,
                                  const ncg_input_form *form, int output, ncg_extractor *extractor);

/* From pictures[count][picture_bytes] to features[count][length]. */
static inline neocog_status ncg_extract(ncg_extractor *extractor, const uint8_t *pictures,
                                        size_t count, float *features)
{
    return extractor->run(extractor, pictures, count, features);
}

/* Frees its back end's memory. It may be called again, and on an extractor that is all zeros. */
void ncg_extractor_stop(ncg_extractor *extractor);

#endif
