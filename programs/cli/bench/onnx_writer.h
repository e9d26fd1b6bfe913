/* Networks to be timed, written as ONNX in memory. Seeded weights time as trained ones do. */
#ifndef NCG_CLI_BENCH_ONNX_WRITER_H
#define NCG_CLI_BENCH_ONNX_WRITER_H

#include "neocog/neocog_graph.h"
#include "programs/cli/command.h"

/* It runs twice: without `bytes`, only to count them. */
typedef struct {
    uint8_t *bytes;
    size_t size;
    uint32_t seed;
    int values;       /* made so far; each is named by its number */
    int last;         /* the value that the next node reads */
    int planes, side; /* of that value; its side is 0 once it is flat */
} cli_writer;

/* The next of a seeded run of numbers between −1 and 1. */
static inline float cli_next_noise(uint32_t *seed)
{
    *seed = *seed * 1664525U + 1013904223U;
    return (float)(*seed >> 8) * 0x1p-23F - 1;
}

/* Writes a network for pictures of that side, or with layers of that width. */
typedef void cli_network(cli_writer *self, int size);

/* False, with a message, if it fails. */
bool cli_build_network(const cli_session *session, cli_network *network, int size,
                       neocog_graph **graph);

/* A side of 0 makes it flat. */
void cli_put_input(cli_writer *self, int planes, int side);
/* Declares the last value as an output. */
void cli_put_output(cli_writer *self);

/* Its numbers lie evenly between centre ± reach. */
void cli_put_constant(cli_writer *self, neocog_shape shape, float centre, float reach);

/* A node that reads the last value, or else `inputs`, and then the last so many constants. Give an
 * open one its attributes, and then close it. */
void cli_put_node(cli_writer *self, const char *operator_name, int constants);
void cli_put_windowed(cli_writer *self, const char *operator_name, int constants, int window,
                      int stride, int pad);
size_t cli_open_node(cli_writer *self, const char *operator_name, int constants);
size_t cli_open_node_on(cli_writer *self, const char *operator_name, const int *inputs, int count,
                        int constants);
/* The same number `count` times; a count of 1 makes it no list. */
void cli_put_attribute(cli_writer *self, const char *name, int number, int count);
void cli_close_field(const cli_writer *self, size_t start);

#endif
