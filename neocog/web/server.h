/* The review page's server, behind neocog_serve.h. */
#ifndef NCG_WEB_SERVER_H
#define NCG_WEB_SERVER_H

#include "neocog/web/modules/http.h"

neocog_status ncg_load_http(const ncg_http **http, ncg_error *error);

#endif
