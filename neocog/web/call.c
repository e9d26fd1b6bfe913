#include "neocog/web/call.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "neocog/context/context.h"

const char *ncg_argument(const ncg_http_request *request, const char *name)
{
    for (size_t i = 0; i < request->argument_count; i++) {
        if (strcmp(request->arguments[i].name, name) == 0) {
            return request->arguments[i].value;
        }
    }
    return NULL;
}

const char *const *ncg_arguments(ncg_call *call, const char *name, size_t *count)
{
    const char **values = NCG_TAKE(&call->arena, const char *, NCG_HTTP_MAX_ARGUMENTS);
    *count = 0;
    for (size_t i = 0; values && i < call->request->argument_count; i++) {
        if (strcmp(call->request->arguments[i].name, name) == 0) {
            values[(*count)++] = call->request->arguments[i].value;
        }
    }
    return values;
}

const int64_t *ncg_number_arguments(ncg_call *call, const char *name, size_t *count)
{
    const char *text = ncg_argument(call->request, name);
    int64_t *numbers = text ? NCG_TAKE(&call->arena, int64_t, strlen(text) / 2 + 1) : NULL;
    *count = 0;
    while (numbers) {
        char *end;
        errno = 0;
        int64_t number = strtoll(text, &end, 10);
        if (end == text || errno || (*end != ',' && *end != '\0')) {
            call->wrong_argument = name;
            break;
        }
        numbers[(*count)++] = number;
        if (*end == '\0') {
            break;
        }
        text = end + 1;
    }
    return numbers;
}

int64_t ncg_number_argument(ncg_call *call, const char *name)
{
    size_t count;
    const int64_t *numbers = ncg_number_arguments(call, name, &count);
    call->wrong_argument = count > 1 ? name : call->wrong_argument;
    return count == 1 ? numbers[0] : 0;
}

neocog_status ncg_check_arguments(ncg_call *call)
{
    ncg_error *error = &call->context->error;
    if (call->arena.failed) {
        return ncg_fail_memory(error);
    }
    return call->wrong_argument ? ncg_fail(error, NEOCOG_ERROR_ARGUMENT, "`%s` has the wrong form",
                                           call->wrong_argument)
                                : NEOCOG_OK;
}

static void begin_value(ncg_buffer *json, const char *key)
{
    if (json->size > 0 && !strchr("[{", json->data[json->size - 1])) {
        ncg_buffer_add(json, ",", 1);
    }
    if (key) {
        ncg_buffer_printf(json, "\"%s\":", key);
    }
}

void ncg_json_open(ncg_buffer *json, const char *key, char bracket)
{
    begin_value(json, key);
    ncg_buffer_add(json, &bracket, 1);
}

void ncg_json_close(ncg_buffer *json, char bracket)
{
    ncg_buffer_add(json, &bracket, 1);
}

void ncg_json_text(ncg_buffer *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (!text) {
        ncg_buffer_printf(json, "null");
        return;
    }
    ncg_buffer_add(json, "\"", 1);
    for (size_t at = 0, size = strlen(text); at < size;) {
        uint32_t code;
        size_t length = ncg_utf8_character((const uint8_t *)text + at, size - at, &code);
        if (length == 0 || code < ' ' || code == '"' || code == '\\') {
            ncg_buffer_printf(json, "\\u%04x", length ? code : 0xFFFD);
        } else {
            ncg_buffer_add(json, text + at, length);
        }
        at += length ? length : 1;
    }
    ncg_buffer_add(json, "\"", 1);
}

void ncg_json_integer(ncg_buffer *json, const char *key, int64_t number)
{
    begin_value(json, key);
    ncg_buffer_printf(json, "%lld", (long long)number);
}

void ncg_json_real(ncg_buffer *json, const char *key, float number)
{
    begin_value(json, key);
    ncg_add_number(json, isfinite(number) ? number : 0);
}
