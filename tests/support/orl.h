/* Faces and small models from datasets/orl. Any failure fails the test. */
#ifndef TESTS_ORL_H
#define TESTS_ORL_H

#include "base/memory.h"
#include "neocog/neocog.h"

/* Pictures `first` to `last` of people s`from` to s`to`. */
neocog_faces *orl_faces(neocog_context *context, int from, int to, int first, int last);

/* The path of a copy of a description in weights/, in which each text of `edits` is replaced once
 * by the one after it. The list ends with NULL. */
const char *edited_network(const char *name, const char *const *edits);
#define EDITED_NETWORK(name, ...) edited_network((name), (const char *const[]){__VA_ARGS__, NULL})

/* `robust`, narrowed so that it trains in a moment. */
const char *small_robust(void);

neocog_model *trained(neocog_context *context, const neocog_faces *faces, const char *network);

/* How many of the faces get their own name, and how many another's. With `first`, the best
 * candidate counts as the name. */
typedef struct {
    size_t right, wrong;
} naming;
naming name_faces(neocog_context *context, const neocog_model *model, const neocog_faces *faces,
                  bool first);

/* The bytes of the model's file; release them. */
ncg_buffer saved_bytes(neocog_context *context, const neocog_model *model);
bool same_bytes(ncg_buffer one, ncg_buffer other);

/* Gathers the context's notices, a line each. */
void keep_notices(neocog_context *context, ncg_buffer *notices);

#endif
