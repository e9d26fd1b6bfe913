/* The table of the `sqlite` module. */
#ifndef NCG_ALBUM_MODULES_DATABASE_H
#define NCG_ALBUM_MODULES_DATABASE_H

#include <stdbool.h>

#include "base/module.h"

enum { NCG_DATABASE_VERSION = 1 };

typedef struct sqlite3 ncg_connection;
typedef struct sqlite3_stmt ncg_statement;

typedef enum {
    NCG_SQL_NULL,
    NCG_SQL_INTEGER,
    NCG_SQL_REAL,
    NCG_SQL_TEXT,
    NCG_SQL_BLOB
} ncg_sql_value_type;

/* A number that is read fills both `integer` and `real`. What a value lacks is zero. */
typedef struct {
    ncg_sql_value_type type;
    int64_t integer;
    double real;
    const char *text;
    const uint8_t *bytes;
    size_t size; /* of `bytes` */
} ncg_sql_value;

typedef enum {
    NCG_SQL_DONE,
    NCG_SQL_ROW,
    NCG_SQL_BUSY,
    NCG_SQL_NO_MEMORY,
    NCG_SQL_NOT_A_DATABASE,
    NCG_SQL_DAMAGED, /* or its tables are not those that the statement expects */
    NCG_SQL_SYSTEM   /* see `system_error` */
} ncg_sql_outcome;

typedef struct {
    ncg_module module;
    /* `uri` is in SQLite's own form. Close the connection whatever the outcome. */
    ncg_sql_outcome (*open)(const char *uri, int wait_milliseconds, ncg_connection **connection);
    void (*close)(ncg_connection *connection); /* with its statements */
    /* Runs any number of statements that have no parameters. */
    ncg_sql_outcome (*execute)(ncg_connection *connection, const char *sql);

    ncg_sql_outcome (*prepare)(ncg_connection *connection, const char *sql,
                               ncg_statement **statement);
    /* To ?1, ?2 and so on, as far as the statement has them. The values are copied. */
    ncg_sql_outcome (*bind)(ncg_statement *statement, const ncg_sql_value *values, int count);
    /* A row's first `capacity` columns last until the next call with the statement. */
    ncg_sql_outcome (*step)(ncg_statement *statement, ncg_sql_value *columns, int capacity);
    void (*reset)(ncg_statement *statement);
    void (*finalize)(ncg_statement *statement);

    /* Of the last statement. */
    int (*changes)(ncg_connection *connection);
    int64_t (*new_row)(ncg_connection *connection);
    const char *(*message)(ncg_connection *connection);
    int (*system_error)(void); /* this thread's, as an errno value */
} ncg_database;

#endif
