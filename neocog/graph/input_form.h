/* How a picture becomes a network's input: its size, the order of its numbers, and their scale. */
#ifndef NCG_GRAPH_INPUT_FORM_H
#define NCG_GRAPH_INPUT_FORM_H

#include "kernels/graph/graph.h"
#include "neocog/picture/resample.h"

typedef struct {
    ncg_shape shape; /* of one item, which holds `images` pictures */
    int images, planes, width, height;
    bool planes_last;

    float mean[3], std[3]; /* in the order of the planes */
    bool bgr;
    bool crop; /* else stretch */
    double kept_share;
    ncg_resampling_filter filter;
} ncg_input_form;

static inline size_t ncg_form_floats(const ncg_input_form *form)
{
    return (size_t)form->planes * form->width * form->height;
}

/* From pixels[height][width][planes], grey or RGB, to values[ncg_form_floats()]. */
void ncg_form_normalise(const ncg_input_form *form, const uint8_t *pixels, float *values);

#endif
