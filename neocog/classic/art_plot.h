#ifndef NCG_CLASSIC_ART_PLOT_H
#define NCG_CLASSIC_ART_PLOT_H

#include "neocog/classic/network.h"

/* Fuzzy ART's boxes, how its categories came, and how many rows each has. */
neocog_status ncg_art_plot(neocog_context *context, const neocog_classic *network,
                           const char *path);

#endif
