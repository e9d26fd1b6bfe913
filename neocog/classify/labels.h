/* The names of a network's classes. These forms are read:
 *
 *   a line for each    tench        0 tench        0: tench        n01440764 tench
 *   JSON or Python     ["tench", …]        {0: 'tench', …}        {"0": ["n01440764", "tench"], …}
 *                      {…, "id2label": {"0": "tench", …}, …} */
#ifndef NCG_CLASSIFY_LABELS_H
#define NCG_CLASSIFY_LABELS_H

#include "neocog/graph/graph.h"

/* Sets *labels to `classes` names in the arena: from the file at `path`, or for NULL from the
 * graph's metadata. It is NULL if that has none. */
neocog_status ncg_read_labels(neocog_context *context, const neocog_graph *graph, const char *path,
                              int classes, ncg_arena *arena, const char ***labels);

#endif
