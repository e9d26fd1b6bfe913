/* Hopfield's network, for tables and for pictures. It saves its "patterns", its "most_steps", the
 * pseudo-inverse's "mixing", and its pictures' "width" and "names". */
#ifndef NCG_CLASSIC_HOPFIELD_H
#define NCG_CLASSIC_HOPFIELD_H

#include "neocog/classic/network.h"

/* Adds the patterns, to be filled with 1 and −1. `name` is for a message about their limits. */
neocog_status ncg_hopfield_add_patterns(neocog_context *context, const char *name, size_t count,
                                        size_t neurons, neocog_classic *network, float **patterns);
/* Then learns them. */
neocog_status ncg_hopfield_store(neocog_context *context, const neocog_hopfield_options *given,
                                 neocog_classic *network);

/* neocog_hopfield_recall(), with so many steps at most. */
neocog_status ncg_hopfield_settle(neocog_context *context, const neocog_classic *network,
                                  int most_steps, int8_t *states, size_t count,
                                  neocog_recollection *results);

#endif
