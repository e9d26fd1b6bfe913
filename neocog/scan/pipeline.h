/* Crops a feed's pictures on all threads, and hands them to the calling thread in order. */
#ifndef NCG_SCAN_PIPELINE_H
#define NCG_SCAN_PIPELINE_H

#include "neocog/scan/chunk.h"

/* `remaining` is about how many pictures there are from these on; 0 if that is not known. */
typedef neocog_status ncg_consumer(void *user, const ncg_chunk *chunks, size_t count,
                                   size_t remaining);

typedef struct {
    ncg_feed *feed;
    neocog_read_options read;
    ncg_share share;
    bool alternatives; /* the consumer can choose among several crops of a face */
    const char *task;  /* for progress */
    ncg_consumer *consume;
    void *user;
    ncg_cropping *cropping;     /* if not NULL, it receives what a model should remember */
    const ncg_cropping *wanted; /* NULL, or the `frame` and `detector` to use without read.like */
    ncg_embedder embedder;      /* all zeros for none */
} ncg_pipeline_job;

neocog_status ncg_run_pipeline(neocog_context *context, const ncg_pipeline_job *job);

#endif
