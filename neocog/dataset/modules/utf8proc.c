#include <string.h>
#include <utf8proc.h>

#include "neocog/dataset/modules/unicode.h"

static void compose(ncg_name *name)
{
    /* No character decomposes into more than two for each of its bytes. The last is room for the
     * NUL that utf8proc_reencode() adds. */
    enum { CAPACITY = 2 * NCG_MAX_NAME_BYTES };
    utf8proc_int32_t codes[CAPACITY + 1];
    const utf8proc_option_t options = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    utf8proc_ssize_t count =
        utf8proc_decompose((const utf8proc_uint8_t *)name->text,
                           (utf8proc_ssize_t)strlen(name->text), codes, CAPACITY, options);
    if (count < 0 || count > CAPACITY) {
        return;
    }
    utf8proc_ssize_t bytes = utf8proc_reencode(codes, count, options);
    if (bytes >= 0 && bytes <= NCG_MAX_NAME_BYTES) {
        memcpy(name->text, codes, (size_t)bytes + 1);
    }
}

NCG_MODULE_TABLE ncg_unicode neocog_module = {{NCG_UNICODE_VERSION, "utf8proc"}, compose};
