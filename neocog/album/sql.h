/* An open album, its transactions, and running SQL on it.
 *
 * The first failure in a transaction is remembered, and every later statement does nothing and
 * gives no rows. So code may run several in a row, and learns the outcome from ncg_sql_end(). */
#ifndef NCG_ALBUM_SQL_H
#define NCG_ALBUM_SQL_H

#include "neocog/album/modules/database.h"
#include "neocog/context/context.h"
#include "neocog/neocog_album.h"

enum { NCG_KEPT_STATEMENTS = 96, NCG_MAX_COLUMNS = 24 };

struct neocog_album {
    char path[PATH_MAX];
    const ncg_database *database;
    ncg_connection *connection;
    int unwritable; /* 0, or the errno value for which it is open only for reading */

    neocog_context *context; /* of the call at hand */
    neocog_status status;    /* of the transaction */
    int depth;               /* a listing's callback may begin another */
    bool writing;

    struct {
        const char *sql;
        ncg_statement *statement;
    } kept[NCG_KEPT_STATEMENTS];
    size_t kept_next;

    ncg_buffer jpeg; /* the last that was given out */
};

typedef enum {
    NCG_READING,
    NCG_WRITING,  /* what can be computed again: a power cut may lose it, whole */
    NCG_ANSWERING /* on the disk before the call returns */
} ncg_access;

/* Unless this fails, call ncg_sql_end(). */
neocog_status ncg_sql_begin(neocog_context *context, neocog_album *album, ncg_access access);
/* Commits if neither `status` nor a statement has failed, and returns the first failure. */
neocog_status ncg_sql_end(neocog_album *album, neocog_status status);

/* Makes that the transaction's failure, with a message that begins with the album's path, unless
 * it has one. It returns the transaction's status. */
neocog_status ncg_sql_fail(neocog_album *album, neocog_status status, const char *format, ...)
    NCG_PRINTF(3, 4);
/* The same for a status whose message is in the context already; it may be NEOCOG_OK. */
neocog_status ncg_sql_keep(neocog_album *album, neocog_status status);
neocog_status ncg_sql_damaged(neocog_album *album, const char *cause);
/* The same for what the module returned. */
neocog_status ncg_sql_judge(neocog_album *album, ncg_sql_outcome outcome);

static inline ncg_sql_value ncg_integer(int64_t integer)
{
    return (ncg_sql_value){NCG_SQL_INTEGER, .integer = integer};
}

/* These three are NULL for 0 or NULL. */
static inline ncg_sql_value ncg_id(int64_t id)
{
    return (ncg_sql_value){id ? NCG_SQL_INTEGER : NCG_SQL_NULL, .integer = id};
}

static inline ncg_sql_value ncg_text(const char *text)
{
    return (ncg_sql_value){text ? NCG_SQL_TEXT : NCG_SQL_NULL, .text = text};
}

static inline ncg_sql_value ncg_blob(const void *bytes, size_t size)
{
    return (ncg_sql_value){bytes ? NCG_SQL_BLOB : NCG_SQL_NULL, .bytes = bytes, .size = size};
}

static inline ncg_sql_value ncg_real(double real)
{
    return (ncg_sql_value){NCG_SQL_REAL, .real = real};
}

/* The values for ?1, ?2 and so on, after one that is there so that there may be none. */
typedef struct {
    const ncg_sql_value *values;
    int count;
} ncg_parameters;

#define NCG_PARAMETERS(...)                                                                        \
    ((ncg_parameters){(const ncg_sql_value[]){{NCG_SQL_NULL}, __VA_ARGS__},                        \
                      sizeof((const ncg_sql_value[]){{NCG_SQL_NULL}, __VA_ARGS__}) /               \
                          sizeof(ncg_sql_value)})

/* Runs one statement, which must be a literal: it stays prepared, and is known by its address. */
typedef struct {
    int64_t value;  /* the first column of the first row; 0 without one */
    size_t changes; /* the rows that it wrote */
    int64_t id;     /* of the row that it inserted */
} ncg_sql_result;

ncg_sql_result ncg_sql_run(neocog_album *album, const char *sql, ncg_parameters parameters);
#define ncg_sql(album, sql, ...) ncg_sql_run((album), "" sql, NCG_PARAMETERS(__VA_ARGS__))

/* Runs any number of statements that have no parameters. */
void ncg_sql_script(neocog_album *album, const char *sql);

/* A query's rows:  for (ncg_query rows = ncg_select(...); ncg_next_row(&rows);) { ... }
 * To leave such a loop early, call ncg_end_rows(). */
typedef struct {
    neocog_album *album;
    ncg_statement *statement;
    bool kept;
    ncg_sql_value at[NCG_MAX_COLUMNS];
} ncg_query;

ncg_query ncg_select_with(neocog_album *album, const char *sql, ncg_parameters parameters);
#define ncg_select(album, sql, ...) ncg_select_with((album), (sql), NCG_PARAMETERS(__VA_ARGS__))
bool ncg_next_row(ncg_query *rows);
void ncg_end_rows(ncg_query *rows);

/* The same for a literal that runs very often. It stays prepared, so run no other statement
 * until its rows have ended. */
ncg_query ncg_select_kept(neocog_album *album, const char *sql, ncg_parameters parameters);
#define ncg_select_often(album, sql, ...)                                                          \
    ncg_select_kept((album), "" sql, NCG_PARAMETERS(__VA_ARGS__))

/* For a column that a sound album never leaves NULL. */
static inline const char *ncg_text_of(ncg_sql_value column)
{
    return column.text ? column.text : "";
}

#endif
