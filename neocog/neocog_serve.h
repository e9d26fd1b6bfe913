/* neocog: an album's review page, served to a browser on this machine.
 *
 * docs/page.md describes the page and what the server refuses. The conventions of neocog.h hold. */
#ifndef NEOCOG_SERVE_H
#define NEOCOG_SERVE_H

#include "neocog.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct neocog_server neocog_server;

typedef struct neocog_server_options {
    size_t size;
    int port; /* on 127.0.0.1; the default is any that is free */
} neocog_server_options;

/* Starts serving the album at that path, on threads and with handles of the server's own, and
 * returns at once. This loads the microhttpd module. */
neocog_status neocog_server_start(neocog_context *context, const char *album,
                                  const neocog_server_options *options, neocog_server **server);
/* What to open in a browser. It holds a random token: whoever has it may read and change the album.
 */
const char *neocog_server_address(const neocog_server *server);
/* Finishes the requests that have begun, and stops. */
void neocog_server_free(neocog_server *server);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
