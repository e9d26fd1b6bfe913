/* A stage: a run of a schedule's layers, with their chains chosen and their tensors placed. */
#ifndef NCG_KERNELS_GRAPH_CPU_STAGE_H
#define NCG_KERNELS_GRAPH_CPU_STAGE_H

#include "kernels/graph/cpu/bands.h"

typedef struct {
    int first, end;        /* steps */
    bool *fused_with_next; /* by step */
    ncg_chain **chains;    /* by step: the one that starts there, or NULL */
    size_t *places;        /* by tensor, as ncg_place_buffers() gives them */
    size_t item_floats;    /* their total */
    size_t scratch_bytes;
} ncg_cpu_stage;

/* For `threads` that share each picture; 0 fuses nothing. False without memory. */
bool ncg_plan_stage(const ncg_schedule *schedule, const ncg_cpu_layer *layers, int first, int end,
                    int threads, ncg_cpu_stage *stage, ncg_arena *arena);

/* 0 unless it is a convolution or a dense layer. */
int ncg_count_weights(const ncg_step *step);

/* The first step that has many weights for few cells, or else the number of steps. */
int ncg_first_heavy_step(const ncg_schedule *schedule);

#endif
