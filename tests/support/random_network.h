/* Seeded random networks, made of the patterns that exporters write and that the passes look for.
 */
#ifndef TESTS_RANDOM_NETWORK_H
#define TESTS_RANDOM_NETWORK_H

#include "base/memory.h"

/* A text for onnx_from_text(), small enough for the reference. The caller releases it. */
ncg_buffer random_network(uint64_t seed);

#endif
