/* Holds a back end to the reference. It needs neither Check nor files, so it also runs
 * cross-compiled. */
#ifndef TESTS_AGREEMENT_H
#define TESTS_AGREEMENT_H

#include "kernels/neocognitron/backend.h"
#include "neocog/network/network.h"

/* The two built-in networks, then edited ones that only the general kernels can run. */
enum { SAMPLE_CHAPTER, SAMPLE_ROBUST, SAMPLE_NETWORKS = 7 };

/* A sample network with seeded weights, taken from sample_crops() so that its cells answer, and a
 * read-out with `outputs` outputs. Release it with ncg_network_release(). */
void sample_network(int which, int outputs, ncg_network *network);
/* The same weights and read-out for any compiled network. */
void sample_weights(ncg_network *network, int outputs, uint64_t seed);

/* Seeded crops of soft blobs and edges. Of every 16, the last three are noise, black and flat. */
void sample_crops(uint8_t *crops, size_t count, uint64_t seed);

/* Runs `count` crops to `layer` (or NCG_TO_SCORES) on the back end, and at most `compared` of them,
 * spread over the batch, on the reference. True if every value was written, none outside the arrays
 * was, and they differ by at most `tolerance` times the largest. */
bool agrees(const ncg_backend *backend, const ncg_settings *settings, const ncg_plan *plan,
            const uint8_t *crops, size_t count, size_t compared, int layer, float tolerance,
            ncg_error *why);

#endif
