/* Chains of layers that run row by row, so that the tensors between them are never stored. */
#ifndef NCG_KERNELS_GRAPH_CPU_BANDS_H
#define NCG_KERNELS_GRAPH_CPU_BANDS_H

#include "kernels/graph/cpu/layer.h"

enum { NCG_MAX_CHAIN = 16 };

typedef struct ncg_chain ncg_chain;

/* Of `count` layers without a kernel, each of which alone reads the one before. NULL without
 * memory. */
ncg_chain *ncg_chain_new(const ncg_cpu_layer *layers, int count, ncg_arena *arena);

size_t ncg_chain_scratch_bytes(const ncg_chain *chain);

/* The time that such a chain would take for one picture on this many threads (see division.h);
 * infinite if its rows would not fit the cache. */
double ncg_chain_cost(const ncg_cpu_layer *layers, int count, int threads);

/* `work` is that of the first layer. */
void ncg_chain_run(const ncg_chain *chain, const ncg_work *work);

/* What a layer in a chain is called, for ncg_step_time. */
const char *ncg_link_name(const ncg_cpu_layer *layer);

#endif
