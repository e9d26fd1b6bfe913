/* Where descriptions come from: those compiled in from weights/, or a file. */
#include <string.h>
#include <unistd.h>

#include "base/embed.h"
#include "base/file.h"
#include "base/text.h"
#include "neocog/network/description.h"
#include "neocog/network/network.h"

NCG_EMBED(chapter_text, "weights/chapter.txt");
NCG_EMBED(chapter_wide_text, "weights/chapter-wide.txt");
NCG_EMBED(robust_text, "weights/robust.txt");
NCG_EMBED(hmax_text, "weights/hmax.txt");
NCG_EMBED(digits_text, "weights/digits.txt");
NCG_EMBED(digits_narrow_text, "weights/digits-narrow.txt");
NCG_EMBED(resnet29_text, "weights/resnet29.txt");
NCG_EMBED(sface_text, "weights/sface.txt");

static const struct {
    const char *name, *text;
} BUILT_IN[] = {
    {"robust", robust_text},     {"chapter", chapter_text}, {"chapter-wide", chapter_wide_text},
    {"hmax", hmax_text},         {"digits", digits_text},   {"digits-narrow", digits_narrow_text},
    {"resnet29", resnet29_text}, {"sface", sface_text}};

static neocog_status read_file(const char *path, ncg_buffer *text, ncg_error *error)
{
    if (access(path, F_OK) != 0) {
        return ncg_fail(error, NEOCOG_ERROR_IO,
                        "%s: no such network or file; choose robust, chapter, chapter-wide, hmax, "
                        "digits, digits-narrow, resnet29, sface, or "
                        "the path of an edited copy of one",
                        path);
    }
    ncg_buffer bytes = {0};
    neocog_status status = ncg_read_file(path, NCG_MAX_DESCRIPTION_BYTES, &bytes, error);
    if (status == NEOCOG_OK) {
        ncg_add_as_utf8(text, bytes.data, bytes.size);
    }
    ncg_buffer_release(&bytes);
    return status;
}

neocog_status ncg_read_description(const char *name, ncg_buffer *text, ncg_error *error)
{
    size_t length = strlen(name);
    if (length > 5 && strcmp(name + length - 5, ".onnx") == 0) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: this holds weights, and a network is given by its description; name "
                        "the file as `weights` in a copy of weights/sface.txt",
                        name);
    }
    size_t i = 0;
    while (i < NCG_COUNT(BUILT_IN) && strcmp(name, BUILT_IN[i].name) != 0) {
        i++;
    }
    if (i < NCG_COUNT(BUILT_IN)) {
        ncg_buffer_add(text, BUILT_IN[i].text, strlen(BUILT_IN[i].text));
    } else {
        NCG_TRY(read_file(name, text, error));
    }
    if (text->failed || !text->data) {
        return ncg_fail_memory(error);
    }
    if (strlen((const char *)text->data) != text->size) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: not text, so not a network's description; start from a copy of "
                        "weights/robust.txt or weights/chapter.txt",
                        name);
    }
    return NEOCOG_OK;
}

neocog_status ncg_network_load(ncg_network *network, const char *name, ncg_error *error)
{
    *network = (ncg_network){0};
    ncg_buffer text = {0};
    neocog_status status = ncg_read_description(name, &text, error);
    if (status == NEOCOG_OK) {
        status = ncg_network_compile(network, (const char *)text.data, name, error);
    }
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
    neocog_status status =
        text.failed ? ncg_fail_memory(error)
                    : ncg_network_compile(network, (const char *)text.data, "chapter", error);
    ncg_buffer_release(&text);
    if (status != NEOCOG_OK && status != NEOCOG_ERROR_MEMORY) {
        ncg_set_error(error,
                      "%s: stages of %d, %d and %d planes are past the limits (1 to %d planes, %d "
                      "weights in all); check the plane counts",
                      origin, planes[0], planes[1], planes[2], NCG_MAX_PLANES, NCG_MAX_WEIGHTS);
    }
    return status;
}
