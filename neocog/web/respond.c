#include "neocog/web/respond.h"

#include <stdio.h>
#include <string.h>

#include "neocog/web/call.h"
#include "neocog/web/files.h"

enum {
    OK = 200,
    BAD_REQUEST = 400,
    FORBIDDEN = 403,
    NOT_FOUND = 404,
    WRONG_METHOD = 405,
    CANNOT_BE_DONE = 422,
    FAILED = 500
};

/* The page may load from its own server alone, and cannot turn a text into markup. Nothing is
 * cached, so that no face stays on the browser's disk. */
static const ncg_http_pair HEADERS[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cache-Control", "no-store"},
    {0}};

/* Takes over the body. */
static void reply(ncg_http_response *response, unsigned status, const char *type, ncg_buffer *body)
{
    if (body->failed) {
        ncg_buffer_release(body);
        status = FAILED;
    }
    *response = (ncg_http_response){status, type, HEADERS, body->data, body->size};
}

static void refuse(ncg_http_response *response, unsigned status, const char *reason)
{
    ncg_buffer body = {0};
    ncg_buffer_printf(&body, "%s\n", reason);
    reply(response, status, "text/plain; charset=utf-8", &body);
}

/* Another name for this address would be a web site's that has pointed it here. */
static bool is_our_host(const ncg_site *site, const char *host)
{
    char port[16] = "";
    if (site->port != 80 || strchr(host, ':')) {
        snprintf(port, sizeof port, ":%d", site->port);
    }
    enum { LENGTH = sizeof "127.0.0.1" - 1 };
    return (strncmp(host, "127.0.0.1", LENGTH) == 0 || strncmp(host, "localhost", LENGTH) == 0) &&
           strcmp(host + LENGTH, port) == 0;
}

static bool comes_from_here(const ncg_site *site, const ncg_http_request *request)
{
    static const char SCHEME[] = "http://";
    const char *origin = request->origin;
    return request->host && is_our_host(site, request->host) &&
           (!origin || (strncmp(origin, SCHEME, strlen(SCHEME)) == 0 &&
                        strcmp(origin + strlen(SCHEME), request->host) == 0));
}

/* Its time does not tell how many digits were right. `after` is the character that must follow. */
static bool is_token(const ncg_site *site, const char *text, char after)
{
    if (!text || strlen(text) < NCG_TOKEN_DIGITS || text[NCG_TOKEN_DIGITS] != after) {
        return false;
    }
    volatile int difference = 0;
    for (size_t i = 0; i < NCG_TOKEN_DIGITS; i++) {
        difference |= text[i] ^ site->token[i];
    }
    return difference == 0;
}

/* What the request asks for, or NULL if it lacks the token. */
static const char *name_asked(const ncg_site *site, const ncg_http_request *request)
{
    if (strcmp(request->path, "/") == 0) {
        return is_token(site, ncg_argument(request, "token"), '\0') ? "index.html" : NULL;
    }
    return request->path[0] == '/' && is_token(site, request->path + 1, '/')
               ? request->path + NCG_TOKEN_DIGITS + 2
               : NULL;
}

static const ncg_route *find_route(const ncg_route *routes, const char *name)
{
    while (routes->path && strcmp(routes->path, name) != 0) {
        routes++;
    }
    return routes->path ? routes : NULL;
}

static void run_route(ncg_site *site, const ncg_route *route, const ncg_http_request *request,
                      ncg_http_response *response)
{
    ncg_handle *handle;
    ncg_error error;
    if (ncg_handle_take(&site->handles, &handle, &error) != NEOCOG_OK) {
        refuse(response, FAILED, error.text);
        return;
    }
    ncg_call call = {.context = handle->context,
                     .album = handle->album,
                     .album_name = basename(site->handles.path),
                     .request = request};
    neocog_status status = route->run(&call);
    if (status == NEOCOG_OK) {
        reply(response, OK, route->type, &call.body);
    } else {
        refuse(response,
               status == NEOCOG_ERROR_ARGUMENT ? BAD_REQUEST
               : status == NEOCOG_ERROR_DATA   ? CANNOT_BE_DONE
                                               : FAILED,
               neocog_error(call.context));
        ncg_buffer_release(&call.body);
    }
    ncg_arena_release(&call.arena);
    ncg_handle_return(&site->handles, handle);
}

void ncg_respond(void *site, const ncg_http_request *request, ncg_http_response *response)
{
    ncg_site *self = site;
    if (!comes_from_here(self, request)) {
        refuse(response, FORBIDDEN, "This server answers only its own page, on this machine.");
        return;
    }
    const char *name = name_asked(self, request);
    if (!name) {
        refuse(response, FORBIDDEN,
               "Open the whole address that 'neocog album serve' printed; it is new each time.");
        return;
    }
    const ncg_page_file *file = ncg_find_page_file(name);
    const ncg_route *reading = find_route(ncg_reading_routes, name);
    const ncg_route *answer = find_route(ncg_answer_routes, name);
    bool gets = strcmp(request->method, "GET") == 0 || strcmp(request->method, "HEAD") == 0;
    if (!file && !reading && !answer) {
        refuse(response, NOT_FOUND, "There is nothing of that name.");
    } else if (answer ? strcmp(request->method, "POST") != 0 : !gets) {
        refuse(response, WRONG_METHOD, answer ? "A change needs POST." : "This needs GET.");
    } else if (file) {
        ncg_buffer body = {0};
        ncg_add_page_file(&body, file, self->token);
        reply(response, OK, file->type, &body);
    } else {
        run_route(self, answer ? answer : reading, request, response);
    }
}
