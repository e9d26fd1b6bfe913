/* Reusing buffers. The steps are taken in order; each output goes into the lowest gap that holds
 * it, among the buffers that some step has yet to read. */
#include "kernels/graph/passes/buffers.h"

#include <limits.h>
#include <string.h>

typedef struct {
    size_t start, end;
    int last_step;
} buffer;

/* Sets last_steps[id] to the last step during which each storage is read. */
static void find_lifetimes(const ncg_schedule *schedule, const bool *fused_with_next,
                           int *last_steps)
{
    for (int s = schedule->step_count - 1, run_end = s; s >= 0; s--) {
        const ncg_step *step = schedule->steps[s];
        run_end = fused_with_next && fused_with_next[s] ? run_end : s;
        for (int i = 0; i < step->input_count; i++) {
            int *last = &last_steps[step->inputs[i]->storage->id];
            *last = NCG_MAX(*last, run_end);
        }
    }
    for (int i = 0; i < schedule->output_count; i++) {
        last_steps[schedule->outputs[i]->storage->id] = INT_MAX;
    }
}

static int drop_dead(buffer *live, int count, int step)
{
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (live[i].last_step >= step) {
            live[kept++] = live[i];
        }
    }
    return kept;
}

/* Adds a buffer to `live`, which is in order of place, and returns it. */
static buffer insert(buffer *live, int count, size_t size, int last_step)
{
    size_t start = 0;
    int at = 0;
    for (; at < count && live[at].start - start < size; at++) {
        start = live[at].end;
    }
    memmove(live + at + 1, live + at, (size_t)(count - at) * sizeof *live);
    return live[at] = (buffer){start, start + size, last_step};
}

bool ncg_place_buffers(const ncg_schedule *schedule, const bool *fused_with_next, size_t *places,
                       size_t *total)
{
    ncg_arena scratch = {0};
    int *last_steps = NCG_TAKE(&scratch, int, schedule->tensor_count);
    buffer *live = NCG_TAKE(&scratch, buffer, schedule->step_count);
    bool enough = !scratch.failed;
    *total = 0;
    memset(places, 0, (size_t)schedule->tensor_count * sizeof *places);
    if (enough) {
        find_lifetimes(schedule, fused_with_next, last_steps);
    }
    for (int s = 0, count = 0; enough && s < schedule->step_count; s++) {
        const ncg_tensor *output = schedule->steps[s]->output;
        if (fused_with_next && fused_with_next[s]) {
            continue;
        }
        size_t size = (size_t)ncg_tensor_size(output) + NCG_BUFFER_ALIGNMENT - 1;
        count = schedule->reuse_buffers ? drop_dead(live, count, s) : count;
        buffer added =
            insert(live, count++, size - size % NCG_BUFFER_ALIGNMENT, last_steps[output->id]);
        places[output->id] = added.start;
        *total = NCG_MAX(*total, added.end);
    }
    ncg_arena_release(&scratch);
    return enough;
}
