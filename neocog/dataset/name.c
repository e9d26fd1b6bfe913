#include "neocog/dataset/name.h"

#include <string.h>

#include "base/text.h"
#include "neocog/context/context.h"
#include "neocog/dataset/modules/unicode.h"

static const ncg_unicode *load_module(ncg_error *error)
{
    const void *table = NULL;
    ncg_module_load("utf8proc", NCG_UNICODE_VERSION, "libutf8proc-dev", &table, error);
    return table;
}

neocog_status ncg_load_unicode(ncg_error *error)
{
    return load_module(error) ? NEOCOG_OK : NEOCOG_ERROR_UNSUPPORTED;
}

static bool is_blank(uint32_t code)
{
    return code == ' ' || (code >= '\t' && code <= '\r') || code == 0xa0 || code == 0x1680 ||
           (code >= 0x2000 && code <= 0x200a) || code == 0x202f || code == 0x205f || code == 0x3000;
}

/* What copying from a page or an address book brings along: soft hyphens, zero-width spaces and
 * marks of direction. Not the joiners U+200C and U+200D, which are spelling in several scripts. */
static bool is_invisible(uint32_t code)
{
    return code == 0xad || code == 0x200b || code == 0x200e || code == 0x200f ||
           (code >= 0x202a && code <= 0x202e) || code == 0x2060 ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfeff;
}

/* Everything but composing. Returns whether what is left is ASCII, and so needs none. */
static bool tidy_blanks(const char *name, ncg_name *tidy)
{
    size_t size = strnlen(name, NCG_MAX_NAME_BYTES + 1);
    size_t used = 0;
    bool ascii = true;
    bool after_blank = false;
    for (size_t at = 0, length; size <= NCG_MAX_NAME_BYTES && at < size; at += length) {
        uint32_t code;
        length = ncg_utf8_character((const uint8_t *)name + at, size - at, &code);
        if (length == 0) {
            length = 1;
            code = 0xfffd;
        }
        if (is_blank(code)) {
            after_blank = used > 0;
        } else if (!is_invisible(code)) {
            if (after_blank) {
                tidy->text[used++] = ' ';
            }
            memcpy(tidy->text + used, name + at, length);
            used += length;
            ascii = ascii && code < 0x80;
            after_blank = false;
        }
    }
    tidy->text[used] = '\0';
    return ascii;
}

const char *ncg_normal_name(const char *name, ncg_name *normal)
{
    ncg_error unused;
    const ncg_unicode *unicode = tidy_blanks(name, normal) ? NULL : load_module(&unused);
    if (unicode) {
        unicode->compose(normal);
    }
    return normal->text[0] ? normal->text : name;
}

bool ncg_same_name(const char *first, const char *second)
{
    ncg_name one;
    ncg_name other;
    return strcmp(first, second) == 0 ||
           strcmp(ncg_normal_name(first, &one), ncg_normal_name(second, &other)) == 0;
}

void ncg_check_name(neocog_context *context, const char *name)
{
    ncg_name tidy;
    ncg_error error;
    if (!context->warned_of_accents && !tidy_blanks(name, &tidy) && !load_module(&error)) {
        context->warned_of_accents = true;
        ncg_warn(context,
                 "%s: a name that is not plain ASCII can be spelled in two ways that look the "
                 "same, and these count as two people because %s",
                 name, error.text);
    }
}
