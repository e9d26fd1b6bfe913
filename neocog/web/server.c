#include "neocog/web/server.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"
#include "neocog/context/context.h"
#include "neocog/neocog_serve.h"
#include "neocog/web/respond.h"

struct neocog_server {
    ncg_site site;
    ncg_http_handler handler;
    const ncg_http *http;
    void *daemon;
    char address[sizeof "http://127.0.0.1:65535/?token=" + NCG_TOKEN_DIGITS];
};

neocog_status ncg_load_http(const ncg_http **http, ncg_error *error)
{
    const void *table;
    neocog_status status =
        ncg_module_load("microhttpd", NCG_HTTP_VERSION, "libmicrohttpd-dev", &table, error);
    *http = table;
    return status;
}

/* A bad album is refused now, under the name that the caller gave. Later handles must not depend on
 * the working folder. */
static neocog_status open_album(neocog_context *context, const char *path, ncg_handles *handles)
{
    neocog_album *album;
    NCG_TRY(neocog_album_open(context, path, 0, &album));
    neocog_album_free(album);
    handles->path = realpath(path, NULL);
    return handles->path ? NEOCOG_OK : ncg_fail_system(&context->error, path, "open", errno);
}

static neocog_status make_token(char token[NCG_TOKEN_DIGITS + 1], ncg_error *error)
{
    uint8_t bytes[NCG_TOKEN_DIGITS / 2];
    if (getentropy(bytes, sizeof bytes) != 0) {
        return ncg_fail_system(error, "the page's token", "get random bytes", errno);
    }
    for (size_t i = 0; i < sizeof bytes; i++) {
        snprintf(token + 2 * i, 3, "%02x", bytes[i]);
    }
    return NEOCOG_OK;
}

/* If *port is 0, the system chooses it. */
static neocog_status listen_on_loopback(int *port, int *listener, ncg_error *error)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    const int yes = 1;
    *listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*listener >= 0 && setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(*listener, (struct sockaddr *)&address, size) == 0 &&
        listen(*listener, SOMAXCONN) == 0 &&
        getsockname(*listener, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return NEOCOG_OK;
    }
    int code = errno;
    if (*listener >= 0) {
        close(*listener);
    }
    char text[128];
    return ncg_fail(error, NEOCOG_ERROR_IO,
                    "127.0.0.1:%d: cannot listen: %s; choose another port, or none", *port,
                    strerror_r(code, text, sizeof text));
}

static neocog_status start(neocog_context *context, const char *album, neocog_server *server)
{
    ncg_site *site = &server->site;
    ncg_error *error = &context->error;
    int listener;
    NCG_TRY(open_album(context, album, &site->handles));
    NCG_TRY(ncg_load_http(&server->http, error));
    NCG_TRY(make_token(site->token, error));
    NCG_TRY(listen_on_loopback(&site->port, &listener, error));
    snprintf(server->address, sizeof server->address, "http://127.0.0.1:%u/?token=%s",
             (uint16_t)site->port, site->token);
    server->handler = (ncg_http_handler){ncg_respond, site};
    server->daemon = server->http->start(listener, &server->handler);
    return server->daemon
               ? NEOCOG_OK
               : ncg_fail(error, NEOCOG_ERROR_MEMORY,
                          "the page's server cannot start its threads; free some memory");
}

neocog_status neocog_server_start(neocog_context *context, const char *album,
                                  const neocog_server_options *options, neocog_server **server)
{
    *server = NULL;
    neocog_server_options chosen;
    ncg_read_options(&chosen, sizeof chosen, options);
    if (chosen.port < 0 || chosen.port > UINT16_MAX) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a port is a number from 0 to 65535, not %d", chosen.port);
    }
    neocog_server *made = malloc(sizeof *made);
    if (!made) {
        return ncg_fail_memory(&context->error);
    }
    *made =
        (neocog_server){.site = {.port = chosen.port, .handles.lock = PTHREAD_MUTEX_INITIALIZER}};
    neocog_status status = start(context, album, made);
    if (status == NEOCOG_OK) {
        *server = made;
    } else {
        neocog_server_free(made);
    }
    return status;
}

const char *neocog_server_address(const neocog_server *server)
{
    return server->address;
}

void neocog_server_free(neocog_server *server)
{
    if (!server) {
        return;
    }
    if (server->daemon) {
        server->http->stop(server->daemon);
    }
    ncg_handles_release(&server->site.handles);
    free(server);
}
