/* How a picture becomes a network's input: its size, the order of its numbers, and their scale. */
#ifndef NCG_CLASSIFY_INPUT_H
#define NCG_CLASSIFY_INPUT_H

#include "neocog/graph/graph.h"
#include "neocog/picture/load.h"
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

/* From the graph's one input, the options and the metadata. It notes what it had to assume. */
neocog_status ncg_choose_form(neocog_context *context, const neocog_graph *graph,
                              const neocog_classify_options *options, ncg_input_form *form);

/* One thread's means of reading pictures. Start from all zeros, and set the loader's `claim`. */
typedef struct {
    ncg_loader loader;
    ncg_picture fitted;
} ncg_input_reader;

/* Fills values[ncg_form_floats()]. The message does not name the source. */
neocog_status ncg_read_input(ncg_input_reader *reader, const ncg_input_form *form,
                             const ncg_source *source, float *values, ncg_error *error);
void ncg_input_reader_release(ncg_input_reader *reader);

#endif
