/* Reading the wire format of Protocol Buffers, in place and never past the bytes given.
 *
 * A message is a run of fields. Each begins with a varint (seven bits to a byte, low bits first)
 * that holds its number and its wire type. As the format asks, a field of an unexpected wire type
 * is passed over, and of a single field that comes twice the last counts. */
#ifndef NCG_NETWORK_ONNX_PROTOBUF_H
#define NCG_NETWORK_ONNX_PROTOBUF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A message or a string. `data` is NULL for one that is absent. */
typedef struct {
    const uint8_t *data;
    size_t size;
} ncg_bytes;

typedef enum {
    NCG_WIRE_VARINT = 0,
    NCG_WIRE_64 = 1,
    NCG_WIRE_BYTES = 2,
    NCG_WIRE_32 = 5
} ncg_wire_type;

typedef struct {
    uint64_t number;
    ncg_wire_type wire;
    uint64_t bits;   /* the value, or the length that the bytes should have */
    ncg_bytes bytes; /* with NCG_WIRE_BYTES; if cut short, those that are there */
} ncg_field;

typedef enum { NCG_FIELD_READ, NCG_FIELD_NONE, NCG_FIELD_CUT, NCG_FIELD_BAD } ncg_field_result;

/* Takes the first field off a message. */
ncg_field_result ncg_pb_field(ncg_bytes *rest, ncg_field *field);

/* The functions below stop at a damaged field, as if the message ended there. */

/* Takes fields off a message, up to the next string or message of that number. */
bool ncg_pb_next(ncg_bytes *rest, int number, ncg_bytes *found);
size_t ncg_pb_count(ncg_bytes message, int number);
ncg_bytes ncg_pb_bytes(ncg_bytes message, int number);
int64_t ncg_pb_integer(ncg_bytes message, int number, int64_t absent);

/* Visits each string or message of a repeated field. */
#define NCG_PB_EACH(each, message, number)                                                         \
    for (ncg_bytes each##_rest = (message), each; ncg_pb_next(&each##_rest, (number), &(each));)

/* A repeated number, which may be a field for each, or packed in runs. Set the first three. */
typedef struct {
    ncg_bytes rest;
    int number;
    ncg_wire_type wire;
    ncg_bytes run;
    bool damaged;
} ncg_pb_numbers;

bool ncg_pb_next_number(ncg_pb_numbers *numbers, uint64_t *bits);
/* False if a packed run is damaged. */
bool ncg_pb_count_numbers(ncg_pb_numbers numbers, size_t *count);

/* Orders strings, for sorting. */
int ncg_bytes_compare(ncg_bytes one, ncg_bytes other);
bool ncg_bytes_are(ncg_bytes bytes, const char *text);

#endif
