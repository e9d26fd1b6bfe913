#include "neocog/album/sql.h"

#include <stdarg.h>
#include <stdio.h>

neocog_status ncg_sql_keep(neocog_album *album, neocog_status status)
{
    album->status = album->status == NEOCOG_OK ? status : album->status;
    return album->status;
}

neocog_status ncg_sql_fail(neocog_album *album, neocog_status status, const char *format, ...)
{
    if (album->status == NEOCOG_OK) {
        char text[NCG_MESSAGE_BYTES];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        ncg_set_error(&album->context->error, "%s: %s", album->path, text);
    }
    return ncg_sql_keep(album, status);
}

neocog_status ncg_sql_damaged(neocog_album *album, const char *cause)
{
    return ncg_sql_fail(album, NEOCOG_ERROR_FORMAT,
                        "the album is damaged (%s); restore it from a backup, or save what is left "
                        "with the `.recover` command of sqlite3",
                        cause);
}

neocog_status ncg_sql_judge(neocog_album *album, ncg_sql_outcome outcome)
{
    if (album->status != NEOCOG_OK) {
        return album->status;
    }
    ncg_error *error = &album->context->error;
    switch (outcome) {
    case NCG_SQL_BUSY:
        return ncg_sql_fail(album, NEOCOG_ERROR_IO,
                            "another program keeps the album locked; end it, and try again");
    case NCG_SQL_NO_MEMORY:
        return ncg_sql_keep(album, ncg_fail_memory(error));
    case NCG_SQL_NOT_A_DATABASE:
        return ncg_sql_fail(album, NEOCOG_ERROR_FORMAT,
                            "this is not an album, or its beginning is damaged; name a file that "
                            "`neocog album scan` made, or restore it from a backup");
    case NCG_SQL_DAMAGED:
        return ncg_sql_damaged(album, album->database->message(album->connection));
    case NCG_SQL_SYSTEM:
        return ncg_sql_keep(album,
                            ncg_fail_system(error, album->path,
                                            album->writing ? "write the album" : "read the album",
                                            album->database->system_error()));
    default:
        return NEOCOG_OK;
    }
}

void ncg_sql_script(neocog_album *album, const char *sql)
{
    if (album->status == NEOCOG_OK) {
        ncg_sql_judge(album, album->database->execute(album->connection, sql));
    }
}

neocog_status ncg_sql_begin(neocog_context *context, neocog_album *album, ncg_access access)
{
    /* An answer reads most pages once, and a large cache would only be more memory to touch. */
    static const char *const beginnings[] = {
        "BEGIN", "PRAGMA cache_size = -32000; PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
        "PRAGMA cache_size = -3000; PRAGMA synchronous = FULL; BEGIN IMMEDIATE"};
    if (!album || (album->depth > 0 && access != NCG_READING)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT, "%s",
                        album ? "an album cannot be changed from one of its own callbacks; collect "
                                "the numbers first"
                              : "the album is NULL; open one with neocog_album_open()");
    }
    if (access != NCG_READING && album->unwritable) {
        return ncg_fail_system(&context->error, album->path, "write the album", album->unwritable);
    }
    if (album->depth++ == 0) {
        album->context = context;
        album->writing = access != NCG_READING;
        ncg_sql_script(album, beginnings[access]);
    }
    return album->status == NEOCOG_OK ? NEOCOG_OK : ncg_sql_end(album, NEOCOG_OK);
}

neocog_status ncg_sql_end(neocog_album *album, neocog_status status)
{
    ncg_sql_keep(album, status);
    if (--album->depth == 0) {
        ncg_sql_script(album, "COMMIT");
        if (album->status != NEOCOG_OK) {
            album->database->execute(album->connection, "ROLLBACK");
        }
    }
    status = album->status;
    album->status = NEOCOG_OK;
    return status;
}

/* NULL after a failure. */
static ncg_statement *prepare(neocog_album *album, const char *sql)
{
    ncg_statement *statement = NULL;
    if (album->status == NEOCOG_OK) {
        ncg_sql_judge(album, album->database->prepare(album->connection, sql, &statement));
    }
    return statement;
}

static bool bind_values(neocog_album *album, ncg_statement *statement, ncg_parameters parameters)
{
    return statement && album->status == NEOCOG_OK &&
           ncg_sql_judge(album, album->database->bind(statement, parameters.values + 1,
                                                      parameters.count - 1)) == NEOCOG_OK;
}

static ncg_statement *kept_statement(neocog_album *album, const char *sql)
{
    for (size_t i = 0; i < NCG_KEPT_STATEMENTS; i++) {
        if (album->kept[i].sql == sql) {
            return album->kept[i].statement;
        }
    }
    ncg_statement *statement = prepare(album, sql);
    if (statement) {
        size_t place = album->kept_next++ % NCG_KEPT_STATEMENTS;
        album->database->finalize(album->kept[place].statement);
        album->kept[place].sql = sql;
        album->kept[place].statement = statement;
    }
    return statement;
}

ncg_sql_result ncg_sql_run(neocog_album *album, const char *sql, ncg_parameters parameters)
{
    const ncg_database *database = album->database;
    ncg_statement *statement = kept_statement(album, sql);
    if (!bind_values(album, statement, parameters)) {
        return (ncg_sql_result){0};
    }
    ncg_sql_value first = {NCG_SQL_NULL};
    neocog_status status = ncg_sql_judge(album, database->step(statement, &first, 1));
    database->reset(statement);
    return status != NEOCOG_OK
               ? (ncg_sql_result){0}
               : (ncg_sql_result){first.integer, (size_t)database->changes(album->connection),
                                  database->new_row(album->connection)};
}

ncg_query ncg_select_with(neocog_album *album, const char *sql, ncg_parameters parameters)
{
    ncg_query rows = {album, .statement = prepare(album, sql)};
    bind_values(album, rows.statement, parameters);
    return rows;
}

ncg_query ncg_select_kept(neocog_album *album, const char *sql, ncg_parameters parameters)
{
    ncg_query rows = {album, kept_statement(album, sql), .kept = true};
    bind_values(album, rows.statement, parameters);
    return rows;
}

bool ncg_next_row(ncg_query *rows)
{
    neocog_album *album = rows->album;
    if (rows->statement && album->status == NEOCOG_OK) {
        ncg_sql_outcome outcome = album->database->step(rows->statement, rows->at, NCG_MAX_COLUMNS);
        if (outcome == NCG_SQL_ROW) {
            return true;
        }
        ncg_sql_judge(album, outcome);
    }
    ncg_end_rows(rows);
    return false;
}

void ncg_end_rows(ncg_query *rows)
{
    const ncg_database *database = rows->album->database;
    (rows->kept ? database->reset : database->finalize)(rows->statement);
    rows->statement = NULL;
}
