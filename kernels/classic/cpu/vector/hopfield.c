/* Hopfield's network on the CPU. Patterns and states are bits, set for +1, so an overlap is a count
 * of differing bits. The fields are found for a probe in each lane. Six patterns can add to a field
 * in only 64 ways, so those sums go into a table, and a neuron looks its own up by its six bits. */
#include "kernels/classic/hopfield.h"

#include "kernels/classic/cpu/vector/target.h"

#include "kernels/vector/tile.h"

enum { TABLE_BITS = 6, TABLES = 6, GROUP = TABLES * TABLE_BITS, ENTRIES = 1 << TABLE_BITS };
/* An entry's number is kept times this, which saves x86 a shift in each address. */
enum { ENTRY_STEP = 4 };
enum { PROBES_IN_A_TASK = 128, TASKS_IN_A_REPORT = 64, MIXED_AT_ONCE = 8, FEW_WORDS = 32 };

/* A thread's own. */
typedef struct {
    uint64_t *states;   /* [LANES][3][words]: those of the last three steps, in turn */
    int32_t *overlaps;  /* [LANES][count] */
    vector *m, *shares; /* [count], filled up with zeros */
    vector *fields;     /* [words · 64] */
} scratch;

typedef struct {
    ncg_hopfield_net net;
    size_t words;
    uint64_t *by_pattern; /* [count][words] */
    uint8_t *by_neuron;   /* [count / GROUP][TABLES][neurons]: the entries of the tables */
    double *matrix;
    int pivot;
    const ncg_hopfield_job *job;
    size_t first_probe;
    scratch *scratch;
} engine;

KERNEL void pack_group(void *shared, size_t group, int worker)
{
    (void)worker;
    const engine *self = shared;
    size_t neurons = (size_t)self->net.neurons;
    for (size_t p = group * GROUP; p < NCG_MIN((group + 1) * GROUP, (size_t)self->net.count); p++) {
        const float *x = self->net.patterns + p * neurons;
        uint8_t *entries = self->by_neuron + p / TABLE_BITS * neurons;
        for (size_t n = 0; n < neurons; n++) {
            entries[n] |= x[n] > 0 ? ENTRY_STEP << p % TABLE_BITS : 0;
        }
        for (size_t first = 0; first < neurons; first += 64) {
            uint64_t word = 0;
            for (size_t n = 0; n < NCG_MIN(neurons - first, 64); n++) {
                word |= (uint64_t)(x[first + n] > 0) << n;
            }
            self->by_pattern[p * self->words + first / 64] = word;
        }
    }
}

static bool pack(engine *self, ncg_threads *threads, ncg_arena *arena)
{
    size_t groups = ((size_t)self->net.count + GROUP - 1) / GROUP;
    self->words = ((size_t)self->net.neurons + 63) / 64;
    self->by_pattern = NCG_TAKE(arena, uint64_t, self->words * self->net.count);
    self->by_neuron = NCG_TAKE(arena, uint8_t, (size_t)self->net.neurons * groups * TABLES);
    ncg_parallel(threads, arena->failed ? 0 : groups, pack_group, self);
    return !arena->failed;
}

INLINE int32_t overlap_of(const engine *self, const uint64_t *state, size_t pattern)
{
    const uint64_t *x = self->by_pattern + pattern * self->words;
    int64_t differing = 0;
    _Pragma("GCC unroll 8") for (size_t i = 0; i < self->words; i++)
    {
        differing += __builtin_popcountll(state[i] ^ x[i]);
    }
    return self->net.neurons - 2 * (int32_t)differing;
}

KERNEL void correlate(void *shared, size_t i, int worker)
{
    (void)worker;
    const engine *self = shared;
    for (size_t j = 0; j <= i; j++) {
        self->matrix[i * self->net.count + j] = self->matrix[j * self->net.count + i] =
            overlap_of(self, self->by_pattern + i * self->words, j);
    }
}

/* ncg_hopfield_eliminate() in place, for 32 rows. The pivot's row has had its turn. */
KERNEL void eliminate(void *shared, size_t index, int worker)
{
    (void)worker;
    const engine *self = shared;
    size_t count = (size_t)self->net.count;
    const double *above = self->matrix + self->pivot * count;
    for (size_t i = 32 * index; i < NCG_MIN(32 * index + 32, count); i++) {
        double *row = self->matrix + i * count;
        double factor = row[self->pivot];
        if (row != above) {
            row[self->pivot] = 0;
            for (size_t j = 0; j < count; j++) {
                row[j] -= factor * above[j];
            }
        }
    }
}

static neocog_status invert(const ncg_hopfield_net *net, const ncg_settings *settings,
                            float *mixing, ncg_error *error)
{
    ncg_arena arena = {0};
    size_t count = (size_t)net->count;
    engine self = {.net = *net, .matrix = NCG_TAKE(&arena, double, (size_t)net->count *count)};
    bool packed = pack(&self, settings->threads, &arena);
    ncg_parallel(settings->threads, packed ? count : 0, correlate, &self);
    for (; packed && self.pivot < net->count; self.pivot++) {
        double *row = self.matrix + self.pivot * count;
        double reciprocal = ncg_hopfield_reciprocal(row[self.pivot], net->neurons);
        row[self.pivot] = 1;
        for (size_t j = 0; j < count; j++) {
            row[j] *= reciprocal;
        }
        ncg_parallel(settings->threads, (count + 31) / 32, eliminate, &self);
    }
    for (size_t i = 0; packed && i < count * count; i++) {
        mixing[i] = (float)self.matrix[i];
    }
    ncg_arena_release(&arena);
    return packed ? NEOCOG_OK : ncg_fail_memory(error);
}

/* Mm. M is symmetric, so its rows serve as its columns. */
KERNEL void mix(const ncg_hopfield_net *net, const scratch *room)
{
    for (int first = 0; first < net->count; first += MIXED_AT_ONCE) {
        vector sums[MIXED_AT_ONCE][TILE_VECTORS] = {0};
        const float *rows[MIXED_AT_ONCE];
        UNROLLED (int c = 0; c < MIXED_AT_ONCE; c++) {
            rows[c] = net->mixing + (size_t)NCG_MIN(first + c, net->count - 1) * net->count;
        }
        for (int q = 0; q < net->count; q++) {
            tile_step(sums, rows, q, (const float *)(room->m + q), MIXED_AT_ONCE, 1);
        }
        UNROLLED (int c = 0; c < MIXED_AT_ONCE; c++) {
            room->shares[first + c] = first + c < net->count ? sums[c][0] : splat(0);
        }
    }
}

/* Adds a group of patterns, each times its share, to the fields. */
KERNEL void add_group(const uint8_t *entries, size_t neurons, const vector *shares, vector *fields)
{
    vector tables[TABLES][ENTRIES];
    for (int t = 0; t < TABLES; t++) {
        tables[t][0] = splat(0);
        for (int bit = 0; bit < TABLE_BITS; bit++) {
            for (int i = 0; i < 1 << bit; i++) {
                tables[t][i | 1 << bit] = tables[t][i] + shares[t * TABLE_BITS + bit];
                tables[t][i] -= shares[t * TABLE_BITS + bit];
            }
        }
    }
    for (size_t n = 0; n < neurons; n++) {
        vector sum = fields[n];
        UNROLLED (int t = 0; t < TABLES; t++) {
            sum += load((const float *)tables[t] +
                        (size_t)entries[t * neurons + n] * (LANES / ENTRY_STEP));
        }
        fields[n] = sum;
    }
}

static uint64_t *state_of(const engine *self, const scratch *room, int lane, int step)
{
    return room->states + (size_t)(3 * lane + step % 3) * self->words;
}

/* After the first steps few neurons turn, and then only their words are counted again. */
INLINE void find_overlaps(const engine *self, const scratch *room, int lane, int step)
{
    const uint64_t *state = state_of(self, room, lane, step);
    const uint64_t *before = state_of(self, room, lane, step + 2);
    size_t changed[FEW_WORDS + 1];
    size_t changes = 0;
    int32_t turned = 0;
    for (size_t i = 0; i < self->words && changes <= FEW_WORDS; i++) {
        changed[changes] = i;
        changes += state[i] != before[i];
        turned += __builtin_popcountll(state[i] ^ before[i]);
    }
    bool anew = step == 0 || changes > FEW_WORDS;
    int32_t *overlaps = room->overlaps + (size_t)lane * self->net.count;
    for (size_t p = 0; p < (size_t)self->net.count; p++) {
        int32_t m = anew ? overlap_of(self, state, p) : overlaps[p] + 2 * turned;
        for (size_t k = 0; !anew && k < changes; k++) {
            size_t i = changed[k];
            m -= 4 * __builtin_popcountll((state[i] ^ self->by_pattern[p * self->words + i]) &
                                          (state[i] ^ before[i]));
        }
        overlaps[p] = m;
        room->m[p][lane] = (float)m;
    }
}

/* Each lane goes from the state of its step to that of the next. */
KERNEL void advance(const engine *self, const scratch *room, const int *steps)
{
    const ncg_hopfield_net *net = &self->net;
    if (net->mixing) {
        mix(net, room);
    }
    memset(room->fields, 0, self->words * 64 * sizeof(vector));
    for (int p = 0; p < net->count; p += GROUP) {
        add_group(self->by_neuron + (size_t)p / TABLE_BITS * net->neurons, (size_t)net->neurons,
                  (net->mixing ? room->shares : room->m) + p, room->fields);
    }
    vector self_weight = splat(net->mixing ? 0 : (float)net->count);
    for (size_t half = 0; half < 2 * self->words; half++) {
        int32_t bits[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            bits[lane] =
                (int32_t)(state_of(self, room, lane, steps[lane])[half / 2] >> half % 2 * 32);
        }
        integers on;
        memcpy(&on, bits, sizeof on);
        integers stays_on = {0};
        integers turns_on = {0};
        UNROLLED (int bit = 0; bit < 32; bit++) {
            stays_on |= (room->fields[32 * half + bit] >= self_weight) & (int32_t)(1U << bit);
            turns_on |= (room->fields[32 * half + bit] > -self_weight) & (int32_t)(1U << bit);
        }
        uint32_t exists = ~0U >> NCG_MIN(NCG_MAX(32 * (int)half + 32 - net->neurons, 0), 31);
        on = ((on & stays_on) | (~on & turns_on)) &
             (32 * (int)half < net->neurons ? (int32_t)exists : 0);
        for (int lane = 0; lane < LANES; lane++) {
            uint64_t *word = state_of(self, room, lane, steps[lane] + 1) + half / 2;
            *word = half % 2 ? *word | (uint64_t)(uint32_t)on[lane] << 32 : (uint32_t)on[lane];
        }
    }
}

INLINE void begin_probe(const engine *self, size_t probe, uint64_t *state)
{
    size_t neurons = (size_t)self->net.neurons;
    const int8_t *given = self->job->states + probe * neurons;
    for (size_t first = 0; first < neurons; first += 64) {
        uint64_t word = 0;
        for (size_t n = 0; n < NCG_MIN(neurons - first, 64); n++) {
            word |= (uint64_t)(given[first + n] > 0) << n;
        }
        state[first / 64] = word;
    }
}

/* If the lane's recall has ended, gives its result and returns true. */
INLINE bool end_probe(const engine *self, const scratch *room, size_t probe, int lane, int step)
{
    size_t bytes = self->words * sizeof(uint64_t);
    const uint64_t *state = state_of(self, room, lane, step);
    bool settled = memcmp(state, state_of(self, room, lane, step + 1), bytes) == 0;
    bool returned = self->job->results[probe].settled;
    self->job->results[probe] = (ncg_hopfield_result){.steps = step, .settled = settled};
    if (!settled && !returned && step < self->job->most_steps) {
        /* Until the end, `settled` says whether the next state is that of the step before. */
        self->job->results[probe].settled =
            step > 0 && memcmp(state_of(self, room, lane, step + 1),
                               state_of(self, room, lane, step + 2), bytes) == 0;
        return false;
    }
    ncg_hopfield_find_nearest(room->overlaps + (size_t)lane * self->net.count, self->net.count,
                              &self->job->results[probe]);
    size_t neurons = (size_t)self->net.neurons;
    int8_t *given = self->job->states + probe * neurons;
    for (size_t first = 0; first < neurons; first += 64) {
        uint64_t word = state[first / 64];
        for (size_t n = 0; n < NCG_MIN(neurons - first, 64); n++) {
            given[first + n] = (int8_t)(2 * (word >> n & 1) - 1);
        }
    }
    return true;
}

/* A lane whose probe has ended takes the next. */
KERNEL void recall_probes(void *shared, size_t index, int worker)
{
    const engine *self = shared;
    const scratch *room = &self->scratch[worker];
    size_t next = self->first_probe + index * PROBES_IN_A_TASK;
    size_t end = NCG_MIN(next + PROBES_IN_A_TASK, self->job->probes);
    size_t probes[LANES] = {0};
    int steps[LANES] = {0};
    bool busy[LANES] = {0};
    for (size_t left = end - next; left > 0;) {
        for (int lane = 0; lane < LANES; lane++) {
            if (!busy[lane] && next < end) {
                busy[lane] = true;
                probes[lane] = next++;
                steps[lane] = 0;
                self->job->results[probes[lane]].settled = false;
                begin_probe(self, probes[lane], state_of(self, room, lane, 0));
            }
            if (busy[lane]) {
                find_overlaps(self, room, lane, steps[lane]);
            }
        }
        advance(self, room, steps);
        for (int lane = 0; lane < LANES; lane++) {
            if (busy[lane] && end_probe(self, room, probes[lane], lane, steps[lane]++)) {
                busy[lane] = false;
                left--;
            }
        }
    }
}

static neocog_status recall(const ncg_hopfield_job *job, const ncg_settings *settings,
                            ncg_error *error)
{
    ncg_arena arena = {0};
    size_t workers = job->probes > PROBES_IN_A_TASK ? ncg_threads_count(settings->threads) : 1;
    engine self = {.net = job->net, .job = job, .scratch = NCG_TAKE(&arena, scratch, workers)};
    pack(&self, settings->threads, &arena);
    for (size_t i = 0; i < workers && !arena.failed; i++) {
        self.scratch[i] = (scratch){NCG_TAKE(&arena, uint64_t, self.words * 3 * LANES),
                                    NCG_TAKE(&arena, int32_t, (size_t)job->net.count * LANES),
                                    NCG_TAKE(&arena, vector, job->net.count + GROUP),
                                    NCG_TAKE(&arena, vector, job->net.count + GROUP),
                                    NCG_TAKE(&arena, vector, self.words * 64)};
    }
    neocog_status status = arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
    while (status == NEOCOG_OK && self.first_probe < job->probes) {
        size_t count =
            NCG_MIN(job->probes - self.first_probe, (size_t)PROBES_IN_A_TASK * TASKS_IN_A_REPORT);
        ncg_parallel(settings->threads, (count + PROBES_IN_A_TASK - 1) / PROBES_IN_A_TASK,
                     recall_probes, &self);
        self.first_probe += count;
        status = ncg_classic_report(job->progress, self.first_probe, job->probes);
    }
    ncg_arena_release(&arena);
    return status;
}

const ncg_hopfield_backend FOR_ISA(ncg_hopfield) = {invert, recall};
