/* One thread's part in a scan: from a chunk's inputs to its faces, and their vectors. */
#ifndef NCG_SCAN_WORKER_H
#define NCG_SCAN_WORKER_H

#include <stdatomic.h>

#include "neocog/scan/chunk.h"
#include "neocog/scan/team.h"

/* Room for a Neocognitron's crop of each of a chunk's items. */
enum { NCG_SHELF_BYTES = NCG_CHUNK_ITEMS * NEOCOG_CROP_BYTES };

typedef struct {
    ncg_cropper cropper;
    bool owns_context;
    ncg_gpu_photo photo;
    ncg_buffer crops;
} ncg_worker;

/* In a team with no crew it works in the given context. It may not be moved afterwards. False
 * without memory; release it either way. */
bool ncg_worker_start(ncg_worker *worker, ncg_crop_rule *rule, const ncg_team *team,
                      neocog_context *context);
void ncg_worker_release(ncg_worker *worker);

/* The chunk's crops go on the shelf if they fit. It gives up between pictures once `stopping`. */
void ncg_worker_do(ncg_worker *worker, ncg_chunk *chunk, const ncg_embedder *embedder,
                   uint8_t *shelf, const atomic_bool *stopping);

#endif
