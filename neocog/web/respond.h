/* What each request gets.
 *
 * The page is at /?token=TOKEN, and all that it loads or posts is under /TOKEN/. There is no
 * cookie, since a browser would send one to every other server on this machine too. */
#ifndef NCG_WEB_RESPOND_H
#define NCG_WEB_RESPOND_H

#include "neocog/web/handles.h"
#include "neocog/web/modules/http.h"

enum { NCG_TOKEN_DIGITS = 32 };

typedef struct {
    int port;
    char token[NCG_TOKEN_DIGITS + 1];
    ncg_handles handles;
} ncg_site;

/* An ncg_http_handler's function, for an ncg_site. */
void ncg_respond(void *site, const ncg_http_request *request, ncg_http_response *response);

#endif
