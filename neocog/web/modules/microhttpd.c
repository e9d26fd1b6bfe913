#include <microhttpd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/web/modules/http.h"

enum { MAX_FORM_BYTES = 1 << 20, IDLE_SECONDS = 60 };

/* A request's body, which comes in parts. */
typedef struct {
    char *text;
    size_t size;
    bool too_large;
} form;

static void add_to_form(form *self, const char *part, size_t size)
{
    bool fits = !self->too_large && size <= MAX_FORM_BYTES - self->size;
    char *text = fits ? realloc(self->text, self->size + size + 1) : NULL;
    self->too_large = !text;
    if (text) {
        memcpy(text + self->size, part, size);
        self->text = text;
        self->size += size;
        text[self->size] = '\0';
    }
}

/* The count goes on past the room, so that too many can be refused. */
static enum MHD_Result add_argument(void *user, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    ncg_http_request *request = user;
    if (request->argument_count < NCG_HTTP_MAX_ARGUMENTS) {
        request->arguments[request->argument_count] = (ncg_http_pair){name, value ? value : ""};
    }
    request->argument_count++;
    return MHD_YES;
}

/* Cuts "a=1&b=x+y" up in place. */
static void add_form_arguments(ncg_http_request *request, char *text)
{
    for (char *value; (value = strsep(&text, "&"));) {
        for (char *plus = value; (plus = strchr(plus, '+'));) {
            *plus = ' ';
        }
        const char *name = strsep(&value, "=");
        if (value) {
            MHD_http_unescape(value);
        }
        add_argument(request, MHD_POSTDATA_KIND, name, value);
    }
}

static enum MHD_Result send_response(struct MHD_Connection *connection,
                                     const ncg_http_response *response)
{
    struct MHD_Response *made =
        MHD_create_response_from_buffer(response->size, response->body, MHD_RESPMEM_MUST_FREE);
    if (!made) {
        free(response->body);
        return MHD_NO;
    }
    bool whole = !response->type || MHD_add_response_header(made, "Content-Type", response->type);
    for (const ncg_http_pair *header = response->headers; header && header->name; header++) {
        whole = whole && MHD_add_response_header(made, header->name, header->value);
    }
    enum MHD_Result result =
        whole ? MHD_queue_response(connection, response->status, made) : MHD_NO;
    MHD_destroy_response(made);
    return result;
}

/* Called once for the headers, once for each part of the body, and once more to be answered. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *part,
                                  size_t *part_size, void **state)
{
    (void)version;
    form *body = *state;
    if (!body) {
        *state = calloc(1, sizeof *body);
        return *state ? MHD_YES : MHD_NO;
    }
    if (*part_size > 0) {
        add_to_form(body, part, *part_size);
        *part_size = 0;
        return MHD_YES;
    }
    ncg_http_request request = {
        .method = method,
        .path = path,
        .host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"),
        .origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin")};
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, &request);
    add_form_arguments(&request, body->text);
    ncg_http_response response = {.status = 413};
    if (!body->too_large && request.argument_count <= NCG_HTTP_MAX_ARGUMENTS) {
        const ncg_http_handler *handler = user;
        handler->respond(handler->user, &request, &response);
    }
    return send_response(connection, &response);
}

static void on_completed(void *user, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)user, (void)connection, (void)reason;
    form *body = *state;
    if (body) {
        free(body->text);
        free(body);
    }
}

static void *start(int socket, ncg_http_handler *handler)
{
    return MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, handler, MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_NOTIFY_COMPLETED,
        on_completed, NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)NCG_HTTP_MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
}

static void stop(void *daemon)
{
    MHD_stop_daemon(daemon);
}

NCG_MODULE_TABLE ncg_http neocog_module = {{NCG_HTTP_VERSION, "libmicrohttpd"}, start, stop};
