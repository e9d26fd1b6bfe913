/* Reading a face network that dlib has serialised, such as
 * dlib_face_recognition_resnet_model_v1.dat, as a graph. */
#ifndef NCG_NETWORK_DLIB_H
#define NCG_NETWORK_DLIB_H

#include "kernels/graph/graph.h"

/* Whether the bytes begin as a network of dlib's does. No ONNX file begins so. */
bool ncg_is_dlib(const void *bytes, size_t size);

/* Fills in a graph, from its own arena. Its weights stay in the bytes, which must outlive it. Its
 * input, "face", is a batch of RGB planes from 0 to 255; its output is "vector". The message of a
 * failure does not name the file. */
neocog_status ncg_dlib_parse(const void *bytes, size_t size, ncg_graph *graph, ncg_error *error);

#endif
