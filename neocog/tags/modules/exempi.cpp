/* XMP through Exempi. This is C++ only because Exempi prints each failure to std::cerr, which is
 * muted for the length of a call. */
#include <exempi/xmp.h>

#include <cstring>
#include <iostream>
#include <mutex>
#include <string>

#include "neocog/tags/xmp.h"

namespace
{

struct name_space {
    const char *prefix, *uri;
    char registered[64]; /* with its colon; the application may have chosen another before us */
};

name_space name_spaces[] = {
    {"mwg-rs", "http://www.metadataworkinggroup.com/schemas/regions/", ""},
    {"stArea", "http://ns.adobe.com/xmp/sType/Area#", ""},
    {"stDim", "http://ns.adobe.com/xap/1.0/sType/Dimensions#", ""},
    {"Iptc4xmpExt", "http://iptc.org/std/Iptc4xmpExt/2008-02-29/", ""},
    {"MP", "http://ns.microsoft.com/photo/1.2/", ""},
    {"MPRI", "http://ns.microsoft.com/photo/1.2/t/RegionInfo#", ""},
    {"MPReg", "http://ns.microsoft.com/photo/1.2/t/Region#", ""},
    {"neocog", "urn:neocog:xmp:1:", ""},
};

std::mutex mutex;
XmpStringPtr text; /* Exempi's last answer; NULL until it has started */

void start()
{
    xmp_init();
    text = xmp_string_new();
    for (name_space &one : name_spaces) {
        xmp_register_namespace(one.uri, one.prefix, text);
        std::strncpy(one.registered, xmp_string_cstr(text), sizeof one.registered - 1);
    }
}

/* Runs `work` alone and in silence. Without memory the result is zero. */
template <typename function> auto call(function work) -> decltype(work())
{
    const std::lock_guard<std::mutex> lock(mutex);
    const std::ios::iostate state = std::cerr.rdstate();
    std::cerr.setstate(std::ios::failbit);
    decltype(work()) result{};
    try {
        if (!text) {
            start();
        }
        result = work();
    } catch (const std::exception &) {
        result = {};
    }
    std::cerr.clear(state);
    return result;
}

/* A path as Exempi wants it. */
struct place {
    const char *uri = nullptr; /* of its first step */
    std::string path;
};

place place_of(const char *path)
{
    place found;
    while (const char *colon = std::strchr(path, ':')) {
        for (const name_space &one : name_spaces) {
            if (std::string(path, colon) == one.prefix) {
                found.uri = found.uri ? found.uri : one.uri;
                found.path += one.registered;
            }
        }
        const char *slash = std::strchr(colon, '/');
        path = slash ? slash + 1 : colon + std::strlen(colon);
        found.path.append(colon + 1, path);
    }
    return found;
}

void *parse(const char *document, size_t size)
{
    return call([=] { return size > 0 ? xmp_new(document, size) : xmp_new_empty(); });
}

void release(void *document)
{
    call([=] { return xmp_free(XmpPtr(document)); });
}

bool get(void *document, const char *path, char *value, size_t size)
{
    return call([=] {
        const place at = place_of(path);
        if (!xmp_get_property(XmpPtr(document), at.uri, at.path.c_str(), text, nullptr)) {
            return false;
        }
        const size_t length = xmp_string_len(text) < size ? xmp_string_len(text) : 0;
        std::memcpy(value, xmp_string_cstr(text), length);
        value[length] = '\0';
        return true;
    });
}

bool set(void *document, const char *path, ncg_xmp_kind kind, const char *value)
{
    static const uint32_t options[] = {0, XMP_PROP_VALUE_IS_STRUCT, XMP_PROP_VALUE_IS_ARRAY};
    return call([=] {
        const place at = place_of(path);
        return xmp_set_property(XmpPtr(document), at.uri, at.path.c_str(), value ? value : "",
                                options[kind]);
    });
}

void remove_property(void *document, const char *path)
{
    call([=] {
        const place at = place_of(path);
        return xmp_delete_property(XmpPtr(document), at.uri, at.path.c_str());
    });
}

char *write_document(void *document)
{
    return call([=] {
        const bool whole = xmp_serialize(XmpPtr(document), text, XMP_SERIAL_OMITPACKETWRAPPER, 0);
        return whole ? strdup(xmp_string_cstr(text)) : nullptr;
    });
}

} // namespace

NCG_MODULE_TABLE ncg_xmp_library neocog_module = {
    {NCG_XMP_VERSION, "Exempi"}, parse, release, get, set, remove_property, write_document};
