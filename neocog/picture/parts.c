#include "neocog/picture/parts.h"

#include <string.h>

#include "neocog/picture/formats.h"

static void list_formats(neocog_part_fn callback, void *user)
{
    for (size_t i = 0; i < ncg_format_count; i++) {
        const ncg_format *format = &ncg_formats[i];
        ncg_decoder *decode;
        ncg_error error;
        bool available = ncg_format_decoder(format, &decode, &error) == NEOCOG_OK;
        callback(user, &(neocog_part){"format", format->name, available,
                                      available ? format->library : error.text, 0});
    }
}

void ncg_list_picture_parts(const char *kind, neocog_part_fn callback, void *user)
{
    if (!kind || strcmp(kind, "format") == 0) {
        list_formats(callback, user);
    }
}
