/* Writes an ONNX file from a short text, so that a test can spell its network:
 *
 *   input x 1x3x8x8; c = Conv x ~4x3x3x3 ~4 pads=[1,1,1,1]; Relu .; Add . c
 *
 * A statement is `opset N` (17 otherwise), `input NAME SHAPE` (with ? for an open dimension),
 * `output NAME...` (the last value otherwise), or a node: `[NAME[,NAME] =] [DOMAIN:]OPERATOR
 * WORD...`. A node has its first output's name after "n_". Its words are:
 *
 *   NAME  .  _       a value; the last value; an input that is left out
 *   ~SHAPE  +SHAPE   seeded weights around zero; around one
 *   2  0.5  [1,2]    a constant, of floats if it has a point
 *   KEY=VALUE        an attribute: such a constant, or a word */
#ifndef TESTS_ONNX_TEXT_H
#define TESTS_ONNX_TEXT_H

#include "base/memory.h"

/* The caller releases the buffer. */
ncg_buffer onnx_from_text(const char *text);

/* Fields of Protocol Buffers, for tests that write their own. */
void pb_integer(ncg_buffer *message, int number, int64_t value);
void pb_bytes(ncg_buffer *message, int number, const void *bytes, size_t size);
void pb_text(ncg_buffer *message, int number, const char *text);
/* Releases `inner`. */
void pb_message(ncg_buffer *message, int number, ncg_buffer *inner);

/* A model whose one node hands on a constant named "w". Releases `tensor`. */
ncg_buffer onnx_around_tensor(ncg_buffer *tensor);

#endif
