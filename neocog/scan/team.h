/* How many threads a scan has, and what they share. */
#ifndef NCG_SCAN_TEAM_H
#define NCG_SCAN_TEAM_H

#include "neocog/face/rule.h"
#include "neocog/graph/crew.h"
#include "neocog/picture/gpu_jpeg.h"
#include "neocog/scan/feed.h"

typedef struct {
    size_t threads; /* that may compute at once */
    size_t workers; /* more than that where they mostly wait for the GPU */
    bool on_gpu;
    ncg_crew *crew;          /* NULL if the calling thread works alone, in its own context */
    ncg_jpeg_pool *decoders; /* NULL if the CPU decodes everything */
} ncg_team;

/* For the previewed feed, of which this process takes one of `shares`. Release it either way. */
neocog_status ncg_team_form(ncg_team *team, neocog_context *context, const ncg_crop_rule *rule,
                            const ncg_preview *preview, size_t shares);
/* After its workers. */
void ncg_team_release(ncg_team *team);

#endif
