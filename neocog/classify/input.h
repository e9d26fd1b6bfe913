/* Choosing the form of a network's input, and reading pictures into it. */
#ifndef NCG_CLASSIFY_INPUT_H
#define NCG_CLASSIFY_INPUT_H

#include "neocog/graph/graph.h"
#include "neocog/graph/input_form.h"
#include "neocog/picture/load.h"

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
