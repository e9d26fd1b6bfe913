/* One request of the page's to the album: its arguments in, and JSON or a JPEG out. */
#ifndef NCG_WEB_CALL_H
#define NCG_WEB_CALL_H

#include "base/memory.h"
#include "neocog/neocog_album.h"
#include "neocog/web/modules/http.h"

typedef struct {
    neocog_context *context;
    neocog_album *album;
    const char *album_name; /* of its file */
    const ncg_http_request *request;
    const char *wrong_argument; /* the name of one that should have been a number */
    ncg_arena arena;            /* released after the call */
    ncg_buffer body;
} ncg_call;

/* A table of these ends with {0}. A failure's message is in the call's context. */
typedef struct {
    const char *path;
    const char *type;
    neocog_status (*run)(ncg_call *call);
} ncg_route;

#define NCG_JSON_TYPE "application/json"

extern const ncg_route ncg_reading_routes[]; /* for GET; they change nothing */
extern const ncg_route ncg_answer_routes[];  /* for POST */

/* The first argument of that name, or NULL. */
const char *ncg_argument(const ncg_http_request *request, const char *name);
/* All of that name. */
const char *const *ncg_arguments(ncg_call *call, const char *name, size_t *count);
/* Whole numbers with commas between them; none if the argument is absent. */
const int64_t *ncg_number_arguments(ncg_call *call, const char *name, size_t *count);
/* 0 if it is absent. */
int64_t ncg_number_argument(ncg_call *call, const char *name);
/* Fails if any of the above has. Call it before acting on what they gave. */
neocog_status ncg_check_arguments(ncg_call *call);

/* These put the commas in. In an array, and for the outermost value, keys are NULL. */
void ncg_json_open(ncg_buffer *json, const char *key, char bracket);
void ncg_json_close(ncg_buffer *json, char bracket);
/* NULL is null, and bytes that are not UTF-8 become U+FFFD. */
void ncg_json_text(ncg_buffer *json, const char *key, const char *text);
void ncg_json_integer(ncg_buffer *json, const char *key, int64_t number);
void ncg_json_real(ncg_buffer *json, const char *key, float number);

#endif
