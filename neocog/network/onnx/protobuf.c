#include "neocog/network/onnx/protobuf.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are used as the file has them");

static void skip(ncg_bytes *rest, size_t count)
{
    rest->data += count;
    rest->size -= count;
}

static ncg_field_result read_varint(ncg_bytes *rest, uint64_t *bits)
{
    for (int shift = 0; shift < 64; shift += 7) {
        if (rest->size == 0) {
            return NCG_FIELD_CUT;
        }
        uint8_t byte = rest->data[0];
        skip(rest, 1);
        *bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return NCG_FIELD_READ;
        }
    }
    return NCG_FIELD_BAD;
}

/* For NCG_WIRE_BYTES this reads the length. */
static ncg_field_result read_number(ncg_bytes *rest, ncg_wire_type wire, uint64_t *bits)
{
    *bits = 0;
    if (wire == NCG_WIRE_VARINT || wire == NCG_WIRE_BYTES) {
        return read_varint(rest, bits);
    }
    if (wire != NCG_WIRE_32 && wire != NCG_WIRE_64) {
        return NCG_FIELD_BAD;
    }
    size_t width = wire == NCG_WIRE_32 ? 4 : 8;
    if (rest->size < width) {
        return NCG_FIELD_CUT;
    }
    memcpy(bits, rest->data, width);
    skip(rest, width);
    return NCG_FIELD_READ;
}

ncg_field_result ncg_pb_field(ncg_bytes *rest, ncg_field *field)
{
    *field = (ncg_field){0};
    if (rest->size == 0) {
        return NCG_FIELD_NONE;
    }
    uint64_t key = 0;
    ncg_field_result result = read_varint(rest, &key);
    if (result != NCG_FIELD_READ) {
        return result;
    }
    field->number = key >> 3;
    field->wire = (ncg_wire_type)(key & 7);
    result = field->number == 0 ? NCG_FIELD_BAD : read_number(rest, field->wire, &field->bits);
    if (result != NCG_FIELD_READ || field->wire != NCG_WIRE_BYTES) {
        return result;
    }
    bool whole = field->bits <= rest->size;
    field->bytes = (ncg_bytes){rest->data, whole ? (size_t)field->bits : rest->size};
    skip(rest, field->bytes.size);
    return whole ? NCG_FIELD_READ : NCG_FIELD_CUT;
}

static bool next_field(ncg_bytes *rest, int number, ncg_field *field)
{
    while (ncg_pb_field(rest, field) == NCG_FIELD_READ) {
        if (field->number == (uint64_t)number) {
            return true;
        }
    }
    return false;
}

bool ncg_pb_next(ncg_bytes *rest, int number, ncg_bytes *found)
{
    for (ncg_field field; next_field(rest, number, &field);) {
        if (field.wire == NCG_WIRE_BYTES) {
            *found = field.bytes;
            return true;
        }
    }
    return false;
}

size_t ncg_pb_count(ncg_bytes message, int number)
{
    size_t count = 0;
    for (ncg_bytes each; ncg_pb_next(&message, number, &each);) {
        count++;
    }
    return count;
}

ncg_bytes ncg_pb_bytes(ncg_bytes message, int number)
{
    ncg_bytes last = {0};
    for (ncg_bytes each; ncg_pb_next(&message, number, &each);) {
        last = each;
    }
    return last;
}

int64_t ncg_pb_integer(ncg_bytes message, int number, int64_t absent)
{
    int64_t last = absent;
    for (ncg_field field; next_field(&message, number, &field);) {
        last = field.wire == NCG_WIRE_VARINT ? (int64_t)field.bits : last;
    }
    return last;
}

bool ncg_pb_next_number(ncg_pb_numbers *numbers, uint64_t *bits)
{
    while (numbers->run.size == 0) {
        ncg_field field;
        if (!next_field(&numbers->rest, numbers->number, &field)) {
            return false;
        }
        if (field.wire == numbers->wire) {
            *bits = field.bits;
            return true;
        }
        numbers->run = field.bytes;
    }
    numbers->damaged = read_number(&numbers->run, numbers->wire, bits) != NCG_FIELD_READ;
    return !numbers->damaged;
}

bool ncg_pb_count_numbers(ncg_pb_numbers numbers, size_t *count)
{
    *count = 0;
    for (uint64_t bits; ncg_pb_next_number(&numbers, &bits);) {
        ++*count;
    }
    return !numbers.damaged;
}

int ncg_bytes_compare(ncg_bytes one, ncg_bytes other)
{
    if (one.size != other.size) {
        return one.size < other.size ? -1 : 1;
    }
    return one.size == 0 ? 0 : memcmp(one.data, other.data, one.size);
}

bool ncg_bytes_are(ncg_bytes bytes, const char *text)
{
    return ncg_bytes_compare(bytes, (ncg_bytes){(const uint8_t *)text, strlen(text)}) == 0;
}
