/* A classic network of any kind is a set of named arrays, with the figures of its run. Its kind
 * says how it is checked, applied and drawn. A new kind needs a line here and one in network.c. */
#ifndef NCG_CLASSIC_NETWORK_H
#define NCG_CLASSIC_NETWORK_H

#include "kernels/classic/progress.h"
#include "neocog/table/table.h"

/* What a kind cannot do is NULL. One without `check` cannot be saved. */
typedef struct {
    const char *name;
    /* Do the arrays from a file fit each other? Their numbers are finite; trust nothing else. */
    bool (*check)(const neocog_classic *network);
    /* The caller releases the arena, and after a failure the answers. */
    neocog_status (*apply)(neocog_context *context, const neocog_classic *network,
                           const neocog_table *table, ncg_arena *arena, neocog_table **answers);
    /* A network from a file has no figures, and only its saved arrays. */
    neocog_status (*plot)(neocog_context *context, const neocog_classic *network, const char *path);
} ncg_classic_kind;

extern const ncg_classic_kind ncg_mlp_kind;
extern const ncg_classic_kind ncg_forecast_kind;
extern const ncg_classic_kind ncg_som_kind, ncg_art_kind, ncg_hopfield_kind;
extern const ncg_classic_kind ncg_segment_kind, ncg_spikes_kind; /* never saved, so not listed */

const ncg_classic_kind *ncg_classic_kind_named(const char *name); /* or NULL */

typedef enum { NCG_SAVED, NCG_NOT_SAVED } ncg_keeping;

/* One of: floats in packed rows; `rows` texts; a figure. */
typedef struct ncg_classic_entry {
    struct ncg_classic_entry *next;
    const char *name;
    ncg_keeping keeping;
    size_t rows, columns;
    float *values;
    const char **texts;
    double figure;
} ncg_classic_entry;

struct neocog_classic {
    const ncg_classic_kind *kind;
    ncg_arena arena;
    ncg_classic_entry *entries;
};

/* Making a network lies between these two. The second passes on the status, or a lack of memory for
 * what was added, and after any failure frees the network. */
neocog_status ncg_classic_begin(neocog_context *context, const ncg_classic_kind *kind,
                                neocog_classic **network);
neocog_status ncg_classic_end(neocog_context *context, neocog_status status,
                              neocog_classic **network);

/* Passes a job's progress on to the context's callback. */
ncg_classic_progress ncg_classic_progress_of(neocog_context *context, bool learning);

/* Zeros to fill, or NULL without memory. */
float *ncg_classic_add(neocog_classic *network, const char *name, size_t rows, size_t columns,
                       ncg_keeping keeping);
/* These copy what they are given. Texts are saved. */
void ncg_classic_add_copy(neocog_classic *network, const char *name, const float *values,
                          size_t rows, size_t columns, ncg_keeping keeping);
void ncg_classic_add_texts(neocog_classic *network, const char *name, const char *const *texts,
                           size_t count);
void ncg_classic_add_figure(neocog_classic *network, const char *name, double figure);

/* NULL unless the array is there and has that shape. */
const float *ncg_classic_shaped(const neocog_classic *network, const char *name, size_t rows,
                                size_t columns);
/* NULL, and a count of 0, if there are none of that name. */
const char *const *ncg_classic_texts(const neocog_classic *network, const char *name,
                                     size_t *count);

/* ---- A network's inputs among a table's columns, in inputs.c ---- */

/* Saves in the network which columns it learns from. */
void ncg_classic_note_inputs(neocog_classic *network, const neocog_table *table,
                             const ncg_selection *chosen);
/* Selects columns as ncg_table_select() does, notes them, and gives their numbers. */
neocog_status ncg_classic_take_inputs(neocog_context *context, neocog_classic *network,
                                      const neocog_table *table, const char *list,
                                      const ncg_selection *except, ncg_arena *arena,
                                      ncg_float_rows *inputs);
/* How many were noted; 0 if none, or if a file's note of them is damaged. */
int ncg_classic_input_count(const neocog_classic *network);
/* The same columns in another table. */
neocog_status ncg_classic_find_inputs(neocog_context *context, const neocog_classic *network,
                                      const neocog_table *table, ncg_arena *arena,
                                      ncg_selection *chosen);
/* Finds them, and gives their numbers. */
neocog_status ncg_classic_read_inputs(neocog_context *context, const neocog_classic *network,
                                      const neocog_table *table, ncg_arena *arena,
                                      ncg_float_rows *inputs);

#endif
