#include "neocog/tags/xmp.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { MAX_ITEMS = 1000 };

/* Exempi moves some properties to their modern places as it parses (tiff:Artist becomes
 * dc:creator), and refuses a document in which the two differ. Under a name with this mark, which
 * is taken out again in writing, they stay as they were. */
static const char MARK[] = "NeocogKeeps_";
static const char *const MOVED[] = {"tiff", "exif", "photoshop", "pdf",      "png",
                                    "xmp",  "xap",  "xmpRights", "xapRights"};

static void add_marked(ncg_buffer *marked, const char *text)
{
    for (const char *colon; (colon = strchr(text, ':')); text = colon + 1) {
        size_t before = (size_t)(colon - text);
        ncg_buffer_add(marked, text, before + 1);
        for (size_t i = 0; i < NCG_COUNT(MOVED); i++) {
            size_t length = strlen(MOVED[i]);
            if (before > length && strchr("</ \t\r\n", text[before - length - 1]) &&
                memcmp(colon - length, MOVED[i], length) == 0) {
                ncg_buffer_add(marked, MARK, strlen(MARK));
            }
        }
    }
    ncg_buffer_add(marked, text, strlen(text));
}

neocog_status ncg_load_xmp_library(const ncg_xmp_library **library, ncg_error *error)
{
    return ncg_module_load("exempi", NCG_XMP_VERSION, "libexempi-dev", (const void **)library,
                           error);
}

neocog_status ncg_xmp_open(ncg_xmp *xmp, const char *text, const char *file, ncg_error *error)
{
    *xmp = (ncg_xmp){0};
    neocog_status status = ncg_load_xmp_library(&xmp->library, error);
    if (status != NEOCOG_OK) {
        return ncg_fail(error, status, "%s: its tags need Exempi, and %s", file, error->text);
    }
    ncg_buffer marked = {0};
    add_marked(&marked, text + strspn(text, " \t\r\n"));
    if (marked.failed) {
        status = ncg_fail_memory(error);
    } else if (!(xmp->document = xmp->library->parse((const char *)marked.data, marked.size))) {
        status = ncg_fail(error, NEOCOG_ERROR_FORMAT,
                          "%s: its XMP is damaged, so its tags are neither read nor changed; write "
                          "them again with the program that made them",
                          file);
    }
    ncg_buffer_release(&marked);
    return status;
}

void ncg_xmp_close(ncg_xmp *xmp)
{
    if (xmp->document) {
        xmp->library->release(xmp->document);
        xmp->document = NULL;
    }
}

void ncg_xmp_write(const ncg_xmp *xmp, ncg_buffer *text)
{
    char *marked = xmp->library->write(xmp->document);
    text->failed |= !marked;
    for (const char *rest = marked, *mark; rest; rest = mark ? mark + strlen(MARK) : NULL) {
        mark = strstr(rest, MARK);
        ncg_buffer_add(text, rest, mark ? (size_t)(mark - rest) : strlen(rest));
    }
    free(marked);
}

ncg_xmp_path ncg_xmp_item(const char *array, size_t item, const char *field)
{
    ncg_xmp_path path;
    snprintf(path.text, sizeof path.text, "%s[%zu]%s%s", array, item, *field ? "/" : "", field);
    return path;
}

bool ncg_xmp_has(const ncg_xmp *xmp, const char *path)
{
    char unused[1];
    return xmp->library->get(xmp->document, path, unused, sizeof unused);
}

size_t ncg_xmp_count(const ncg_xmp *xmp, const char *array)
{
    size_t count = 0;
    while (count < MAX_ITEMS && ncg_xmp_has(xmp, ncg_xmp_item(array, count + 1, "").text)) {
        count++;
    }
    return count;
}

char *ncg_xmp_text(const ncg_xmp *xmp, const char *path, ncg_name *value)
{
    value->text[0] = '\0';
    xmp->library->get(xmp->document, path, value->text, sizeof value->text);
    for (char *mark; (mark = strstr(value->text, MARK));) {
        memmove(mark, mark + strlen(MARK), strlen(mark + strlen(MARK)) + 1);
    }
    return value->text;
}

double ncg_xmp_number(const ncg_xmp *xmp, const char *path)
{
    ncg_name value;
    const char *text = ncg_trim(ncg_xmp_text(xmp, path, &value));
    double number;
    return ncg_parse_number(&text, &number) ? number : NAN;
}

void ncg_xmp_make(ncg_xmp *xmp, const char *path, ncg_xmp_kind kind)
{
    if (!ncg_xmp_has(xmp, path)) {
        xmp->changed = true;
        xmp->failed |= !xmp->library->set(xmp->document, path, kind, NULL);
    }
}

void ncg_xmp_set(ncg_xmp *xmp, const char *path, const char *value)
{
    ncg_name before;
    if (strcmp(ncg_xmp_text(xmp, path, &before), value) != 0) {
        xmp->changed = true;
        xmp->failed |= !xmp->library->set(xmp->document, path, NCG_XMP_TEXT, value);
    }
}

void ncg_xmp_remove(ncg_xmp *xmp, const char *path)
{
    if (ncg_xmp_has(xmp, path)) {
        xmp->changed = true;
        xmp->library->remove(xmp->document, path);
    }
}

/* It is written either as name="value" or as <name>value</name>. */
const char *ncg_xmp_peek(const char *text, const char *property)
{
    const char *found = strstr(text, property);
    if (!found) {
        return NULL;
    }
    const char *start = strpbrk(found, found > text && found[-1] == '<' ? ">" : "\"'");
    return start ? start + 1 : NULL;
}
