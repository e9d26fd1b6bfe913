#include "neocog/dataset/entry.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NOTICE_BYTES = 1 << 20 };

void ncg_keep_notice(ncg_labelling *labelling, neocog_notice_kind kind, const char *format, ...)
{
    char notice[NCG_MESSAGE_BYTES] = {(char)('0' + kind)};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice + 1, sizeof notice - 1, format, arguments);
    va_end(arguments);
    ncg_buffer *kept = &labelling->notices;
    size_t bytes = strlen(notice) + 1;
    bool repeated =
        kept->size >= bytes && memcmp(kept->data + kept->size - bytes, notice, bytes) == 0;
    if (!repeated && kept->size < MAX_NOTICE_BYTES) {
        ncg_buffer_add(kept, notice, bytes);
    }
}
