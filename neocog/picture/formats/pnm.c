/* PBM, PGM and PPM, plain and raw. */
#include "neocog/picture/formats/pnm.h"

#include <stdlib.h>
#include <string.h>

#include "neocog/picture/bytes.h"
#include "neocog/picture/decoder.h"

static bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* Stops at the line's end, which is white space of its own. */
static size_t past_comment(const uint8_t *bytes, size_t size, size_t at)
{
    if (at < size && bytes[at] == '#') {
        while (at < size && bytes[at] != '\n' && bytes[at] != '\r') {
            at++;
        }
    }
    return at;
}

/* A number past INT32_MAX reads as that. */
static ncg_pnm_outcome read_number(const uint8_t *bytes, size_t size, size_t *at, size_t digits,
                                   uint32_t *number)
{
    size_t next = *at;
    while ((next = past_comment(bytes, size, next)) < size && is_space(bytes[next])) {
        next++;
    }
    if (next == size) {
        return NCG_PNM_ENDED;
    }
    if (!is_digit(bytes[next])) {
        return NCG_PNM_WRONG;
    }
    uint64_t value = 0;
    for (; digits > 0 && next < size && is_digit(bytes[next]); digits--, next++) {
        value = NCG_MIN(10 * value + bytes[next] - '0', INT32_MAX);
    }
    *number = (uint32_t)value;
    *at = next;
    return NCG_PNM_OK;
}

ncg_pnm_outcome ncg_pnm_sample(const ncg_pnm *pnm, const uint8_t *bytes, size_t size, size_t *at,
                               uint32_t *sample)
{
    return read_number(bytes, size, at, pnm->bits ? 1 : SIZE_MAX, sample);
}

ncg_pnm_outcome ncg_pnm_header(const uint8_t *bytes, size_t size, ncg_pnm *pnm)
{
    if (size < 2) {
        return NCG_PNM_ENDED;
    }
    int kind = bytes[1] - '1';
    if (bytes[0] != 'P' || kind < 0 || kind > 5) {
        return NCG_PNM_WRONG;
    }
    *pnm = (ncg_pnm){
        .maximum = 1, .channels = kind % 3 == 2 ? 3 : 1, .plain = kind < 3, .bits = kind % 3 == 0};
    uint32_t *numbers[] = {&pnm->width, &pnm->height, &pnm->maximum};
    size_t at = 2;
    for (int i = 0; i < (pnm->bits ? 2 : 3); i++) {
        ncg_pnm_outcome outcome = read_number(bytes, size, &at, SIZE_MAX, numbers[i]);
        if (outcome != NCG_PNM_OK) {
            return outcome;
        }
    }
    /* Exactly one byte of white space follows, since a first pixel may look like more. */
    at = past_comment(bytes, size, at);
    if (at == size) {
        return NCG_PNM_ENDED;
    }
    pnm->header_bytes = at + 1;
    pnm->row_bytes = pnm->bits
                         ? (pnm->width + UINT64_C(7)) / 8
                         : (uint64_t)pnm->width * pnm->channels * (pnm->maximum > 255 ? 2 : 1);
    return is_space(bytes[at]) && pnm->maximum >= 1 && pnm->maximum <= UINT16_MAX ? NCG_PNM_OK
                                                                                  : NCG_PNM_WRONG;
}

/* A transfer as text puts a CR before each LF, in the header and among the pixels alike. */
static bool was_sent_as_text(const ncg_pnm *pnm, const uint8_t *bytes, size_t size)
{
    size_t start = pnm->header_bytes;
    size_t end = start + pnm->row_bytes * pnm->height;
    if (bytes[start - 1] == '\r' && bytes[start] == '\n') {
        return size > end || memmem(bytes, start, "\r\n", 2);
    }
    size_t line_ends = 0;
    for (size_t at = 1; size > end && at < size; at++) {
        if (bytes[at] == '\n' && bytes[at - 1] != '\r') {
            return false;
        }
        line_ends += bytes[at] == '\n' && at > start && at <= end + line_ends;
    }
    return line_ends > 0 && size >= end + line_ends && size <= end + line_ends + 2;
}

static uint32_t raw_sample(const ncg_pnm *pnm, const uint8_t *row, size_t index)
{
    if (pnm->bits) {
        return row[index / 8] >> (7 - index % 8) & 1;
    }
    return pnm->maximum > 255 ? ncg_big_endian(row + 2 * index, 2) : row[index];
}

static neocog_status read_row(const ncg_pnm *pnm, const uint8_t *bytes, size_t size, size_t *at,
                              uint8_t *row, ncg_sink *sink)
{
    for (size_t i = 0; i < (size_t)pnm->width * pnm->channels; i++) {
        uint32_t sample = pnm->plain ? 0 : raw_sample(pnm, bytes + *at, i);
        ncg_pnm_outcome outcome =
            pnm->plain ? ncg_pnm_sample(pnm, bytes, size, at, &sample) : NCG_PNM_OK;
        if (outcome == NCG_PNM_ENDED) {
            return ncg_fail_cut_short(sink);
        }
        if (outcome == NCG_PNM_WRONG || sample > pnm->maximum) {
            return ncg_fail_damaged(sink, "a sample is not a number from 0 to %u", pnm->maximum);
        }
        sample = pnm->bits ? !sample : sample;
        /* Any other largest value says how many bits are in use. */
        row[i] = pnm->maximum == UINT16_MAX
                     ? ncg_byte_level(&sink->levels, sample)
                     : (uint8_t)((255 * sample + pnm->maximum / 2) / pnm->maximum);
    }
    *at += pnm->plain ? 0 : pnm->row_bytes;
    return NEOCOG_OK;
}

static neocog_status read_rows(const ncg_pnm *pnm, const uint8_t *bytes, size_t size,
                               ncg_sink *sink)
{
    neocog_pixel_format format = pnm->channels == 3 ? NEOCOG_RGB : NEOCOG_GREY;
    size_t at = pnm->header_bytes;
    if (!pnm->plain && pnm->maximum == 255) {
        for (size_t y = 0; y < pnm->height; y++) {
            sink->row(sink, bytes + at + y * pnm->row_bytes, format);
        }
        return NEOCOG_OK;
    }
    ncg_expect_levels(&sink->levels, 0, UINT16_MAX);
    uint8_t *row = calloc(pnm->width, (size_t)pnm->channels);
    neocog_status status = row ? NEOCOG_OK : ncg_fail_memory(sink->error);
    for (size_t y = 0; status == NEOCOG_OK && y < pnm->height; y++) {
        status = read_row(pnm, bytes, size, &at, row, sink);
        sink->row(sink, row, format);
    }
    free(row);
    return status;
}

neocog_status ncg_decode_pnm(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    ncg_pnm pnm;
    ncg_pnm_outcome outcome = ncg_pnm_header(bytes, size, &pnm);
    if (outcome == NCG_PNM_ENDED) {
        return ncg_fail_cut_short(sink);
    }
    if (outcome == NCG_PNM_WRONG) {
        return ncg_fail_damaged(sink, "its header lacks a width, a height or a largest value "
                                      "from 1 to 65535");
    }
    NCG_TRY(ncg_start_rows(sink, (ncg_header){pnm.width, pnm.height, 0, false}));
    if (!pnm.plain && size - pnm.header_bytes < pnm.row_bytes * pnm.height) {
        return ncg_fail_cut_short(sink);
    }
    if (!pnm.plain && was_sent_as_text(&pnm, bytes, size)) {
        return ncg_fail_damaged(sink, "a transfer as text has turned its LF bytes into CR LF");
    }
    return read_rows(&pnm, bytes, size, sink);
}
