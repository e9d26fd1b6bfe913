/* Where descriptions come from: the two compiled in from weights/, or a file. */
#include <string.h>
#include <unistd.h>

#include "base/embed.h"
#include "base/file.h"
#include "base/text.h"
#include "neocog/network/description.h"
#include "neocog/network/network.h"

NCG_EMBED(chapter_text, "weights/chapter.txt");
NCG_EMBED(robust_text, "weights/robust.txt");

static neocog_status compile_buffer(ncg_network *network, const ncg_buffer *text,
                                    const char *origin, ncg_error *error)
{
    if (text->failed || !text->data) {
        return ncg_fail_memory(error);
    }
    if (strlen((const char *)text->data) != text->size) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: not text, so not a network's description; start from a copy of "
                        "weights/robust.txt or weights/chapter.txt",
                        origin);
    }
    return ncg_network_compile(network, (const char *)text->data, origin, error);
}

neocog_status ncg_network_load(ncg_network *network, const char *name, ncg_error *error)
{
    if (strcmp(name, "chapter") == 0 || strcmp(name, "robust") == 0) {
        return ncg_network_compile(network, name[0] == 'c' ? chapter_text : robust_text, name,
                                   error);
    }
    *network = (ncg_network){0};
    if (access(name, F_OK) != 0) {
        return ncg_fail(error, NEOCOG_ERROR_IO,
                        "%s: no such network or file; choose robust, chapter, or the path of an "
                        "edited copy of either",
                        name);
    }
    ncg_buffer bytes = {0};
    ncg_buffer text = {0};
    neocog_status status = ncg_read_file(name, NCG_MAX_DESCRIPTION_BYTES, &bytes, error);
    if (status == NEOCOG_OK) {
        ncg_add_as_utf8(&text, bytes.data, bytes.size);
        status = compile_buffer(network, &text, name, error);
    }
    ncg_buffer_release(&bytes);
    ncg_buffer_release(&text);
    return status;
}

neocog_status ncg_network_chapter(ncg_network *network, const int planes[NCG_CHAPTER_STAGES],
                                  const char *origin, ncg_error *error)
{
    static const char key[] = "\nplanes = ";
    *network = (ncg_network){0};
    ncg_buffer text = {0};
    const char *rest = chapter_text;
    for (int stage = 0; stage < NCG_CHAPTER_STAGES; stage++) {
        const char *count = strstr(rest, key) + strlen(key);
        ncg_buffer_printf(&text, "%.*s%d", (int)(count - rest), rest, planes[stage]);
        rest = count + strspn(count, "0123456789");
    }
    ncg_buffer_printf(&text, "%s", rest);
    neocog_status status = compile_buffer(network, &text, "chapter", error);
    ncg_buffer_release(&text);
    if (status != NEOCOG_OK && status != NEOCOG_ERROR_MEMORY) {
        ncg_set_error(error,
                      "%s: stages of %d, %d and %d planes are past the limits (1 to %d planes, %d "
                      "weights in all); check the plane counts",
                      origin, planes[0], planes[1], planes[2], NCG_MAX_PLANES, NCG_MAX_WEIGHTS);
    }
    return status;
}
