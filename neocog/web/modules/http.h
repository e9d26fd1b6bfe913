/* The table of the microhttpd module: an HTTP server on loopback that knows nothing of albums. */
#ifndef NCG_WEB_MODULES_HTTP_H
#define NCG_WEB_MODULES_HTTP_H

#include <stddef.h>

#include "base/module.h"

enum { NCG_HTTP_VERSION = 1, NCG_HTTP_MAX_ARGUMENTS = 128, NCG_HTTP_MAX_CONNECTIONS = 64 };

typedef struct {
    const char *name, *value;
} ncg_http_pair;

typedef struct {
    const char *method, *path;
    const char *host, *origin;                       /* those headers, or NULL */
    ncg_http_pair arguments[NCG_HTTP_MAX_ARGUMENTS]; /* of the query, then of a posted form */
    size_t argument_count;
} ncg_http_request;

typedef struct {
    unsigned status;
    const char *type;
    const ncg_http_pair *headers; /* the others; they end with {0} */
    void *body;                   /* from malloc(); the module frees it */
    size_t size;
} ncg_http_response;

/* It is called on a thread of each connection's own. */
typedef struct {
    void (*respond)(void *user, const ncg_http_request *request, ncg_http_response *response);
    void *user;
} ncg_http_handler;

typedef struct {
    ncg_module module;
    /* Takes over a listening socket. The handler must last until `stop`. NULL if it fails, and the
     * socket is then closed. */
    void *(*start)(int socket, ncg_http_handler *handler);
    void (*stop)(void *daemon);
} ncg_http;

#endif
