#include "neocog/scan/frames.h"

#include <string.h>

#include "neocog/picture/bytes.h"
#include "neocog/picture/formats.h"
#include "neocog/picture/formats/pnm.h"
#include "neocog/picture/picture.h"

/* The functions ending in _length give a frame's, or one of these. */
#define MORE_NEEDED 0
#define NO_FRAME SIZE_MAX

enum { START_OF_IMAGE = 0xd8, END_OF_IMAGE = 0xd9, BMP_SIGNATURE = 18, MAX_PNM_HEADER = 4096 };

static size_t once_there(uint64_t length, size_t size)
{
    return length <= size ? (size_t)length : MORE_NEEDED;
}

/* Segments are stepped over by their lengths, since one may hold a thumbnail with its own end. A
 * frame that was cut short ends where the next begins. */
static size_t jpeg_length(ncg_splitter *splitter, const uint8_t *bytes, size_t size)
{
    for (splitter->at = NCG_MAX(splitter->at, 2); splitter->at < size;) {
        const uint8_t *marker = memchr(bytes + splitter->at, 0xff, size - splitter->at);
        size_t at = splitter->at = marker ? (size_t)(marker - bytes) : size;
        if (at + 2 > size) {
            break;
        }
        uint8_t code = bytes[at + 1];
        if (code == START_OF_IMAGE || code == END_OF_IMAGE) {
            return code == START_OF_IMAGE ? at : at + 2;
        }
        bool has_length = code >= 0xc0 && code != 0xff && (code < 0xd0 || code > 0xd7);
        if (has_length && at + 4 > size) {
            break;
        }
        splitter->at += has_length ? 2 + ncg_big_endian(bytes + at + 2, 2) : 1;
    }
    return MORE_NEEDED;
}

/* After the signature come chunks of (length, type, data, checksum). A frame without its
 * last chunk ends where the next begins. */
static size_t png_length(ncg_splitter *splitter, const uint8_t *bytes, size_t size)
{
    for (splitter->at = NCG_MAX(splitter->at, 8); splitter->at + 8 <= size;) {
        const uint8_t *chunk = bytes + splitter->at;
        if (memcmp(chunk, bytes, 8) == 0) {
            return splitter->at;
        }
        for (int i = 4; i < 8; i++) {
            if ((chunk[i] | 0x20) < 'a' || (chunk[i] | 0x20) > 'z') {
                return NO_FRAME;
            }
        }
        if (memcmp(chunk + 4, "IEND", 4) == 0) {
            return once_there(splitter->at + 12, size);
        }
        splitter->at += (size_t)12 + ncg_big_endian(chunk, 4);
    }
    return MORE_NEEDED;
}

static size_t plain_pnm_length(ncg_splitter *splitter, const ncg_pnm *pnm, const uint8_t *bytes,
                               size_t size)
{
    splitter->at = NCG_MAX(splitter->at, pnm->header_bytes);
    for (; splitter->samples < (uint64_t)pnm->width * pnm->height * pnm->channels;
         splitter->samples++) {
        size_t at = splitter->at;
        uint32_t sample;
        ncg_pnm_outcome outcome = ncg_pnm_sample(pnm, bytes, size, &at, &sample);
        if (outcome == NCG_PNM_WRONG) {
            break;
        }
        if (outcome == NCG_PNM_ENDED || at == size) { /* more digits may follow */
            return MORE_NEEDED;
        }
        splitter->at = at;
    }
    return splitter->at;
}

static size_t pnm_length(ncg_splitter *splitter, const uint8_t *bytes, size_t size)
{
    ncg_pnm pnm;
    ncg_pnm_outcome outcome = ncg_pnm_header(bytes, NCG_MIN(size, MAX_PNM_HEADER), &pnm);
    if (outcome != NCG_PNM_OK) {
        return outcome == NCG_PNM_ENDED && size < MAX_PNM_HEADER ? MORE_NEEDED : NO_FRAME;
    }
    /* The header is enough for the decoder to refuse it. */
    if ((uint64_t)pnm.width * pnm.height > NCG_MAX_PIXELS) {
        return pnm.header_bytes;
    }
    return pnm.plain ? plain_pnm_length(splitter, &pnm, bytes, size)
                     : once_there(pnm.header_bytes + pnm.row_bytes * pnm.height, size);
}

static size_t bmp_length(const uint8_t *bytes, size_t size)
{
    const ncg_format *format = ncg_find_format(bytes, size);
    uint32_t length = ncg_little_endian(bytes + 2, 4);
    return format && format->decode == ncg_decode_bmp && length >= BMP_SIGNATURE
               ? once_there(length, size)
               : NO_FRAME;
}

static size_t frame_length(ncg_splitter *splitter, const uint8_t *bytes, size_t size)
{
    if (memcmp(bytes, "\xff\xd8\xff", NCG_MIN(size, 3)) == 0) {
        return jpeg_length(splitter, bytes, size);
    }
    if (memcmp(bytes, "\x89PNG\r\n\x1a\n", NCG_MIN(size, 8)) == 0) {
        return png_length(splitter, bytes, size);
    }
    if (memcmp(bytes, "BM", NCG_MIN(size, 2)) == 0) {
        return size < BMP_SIGNATURE ? MORE_NEEDED : bmp_length(bytes, size);
    }
    return bytes[0] == 'P' ? pnm_length(splitter, bytes, size) : NO_FRAME;
}

static bool is_padding(uint8_t byte)
{
    return byte == 0 || byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static bool may_begin_frame(uint8_t byte)
{
    return byte == 0xff || byte == 0x89 || byte == 'B' || byte == 'P';
}

ncg_frame_kind ncg_split_frame(ncg_splitter *splitter, const uint8_t *bytes, size_t size,
                               size_t *length)
{
    *length = size > 0 ? frame_length(splitter, bytes, size) : MORE_NEEDED;
    if (*length == MORE_NEEDED) {
        return NCG_FRAME_INCOMPLETE;
    }
    *splitter = (ncg_splitter){0};
    if (*length != NO_FRAME) {
        return NCG_FRAME_WHOLE;
    }
    bool padding = is_padding(bytes[0]);
    for (*length = 1; *length < size &&
                      (padding ? is_padding(bytes[*length]) : !may_begin_frame(bytes[*length]));
         ++*length) {
    }
    return padding ? NCG_FRAME_PADDING : NCG_FRAME_JUNK;
}
