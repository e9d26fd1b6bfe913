/* From the last layer to a job's outputs, for a group of faces at a time. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_READOUT_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_READOUT_H

#include "base/memory.h"
#include "kernels/neocognitron/cpu/isa.h"

typedef struct {
    const ncg_readout *shape;
    const ncg_cpu_isa *isa;
    ncg_threads *threads;
    int length;      /* of a face's features */
    int stride;      /* the same in whole vectors */
    size_t group;    /* the most faces worth taking at once */
    size_t capacity; /* the faces that there is room for */
    float *features; /* [capacity][stride], filled by the caller */
    float *dots;     /* [capacity][rank + answers] */
    float *scores;   /* [threads][outputs] */
    bool backwards;  /* the way that the next group goes through the rows */
    size_t bytes;
    ncg_arena arena;
} ncg_cpu_readout;

/* It allocates nothing; release the arena afterwards all the same. */
void ncg_cpu_readout_start(ncg_cpu_readout *readout, const ncg_plan *plan,
                           const ncg_settings *settings);

/* Makes room for up to `group` faces. False without memory. */
bool ncg_cpu_readout_reserve(ncg_cpu_readout *readout, size_t faces);

/* The features are those of the job's faces from `first` on. */
void ncg_cpu_readout_run(ncg_cpu_readout *readout, const ncg_job *job, size_t first, size_t count);

#endif
