#include <sqlite3.h>

#include "neocog/album/modules/database.h"

/* SQLite keeps errno for some failures only, and may have made other calls since. */
static _Thread_local int failure;

static ncg_sql_outcome judge(sqlite3 *connection, int code)
{
    switch (code & 0xff) {
    case SQLITE_OK:
    case SQLITE_DONE:
        return NCG_SQL_DONE;
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
        return NCG_SQL_BUSY;
    case SQLITE_NOMEM:
        return NCG_SQL_NO_MEMORY;
    case SQLITE_NOTADB:
        return NCG_SQL_NOT_A_DATABASE;
    case SQLITE_FULL:
        failure = ENOSPC;
        return NCG_SQL_SYSTEM;
    case SQLITE_READONLY:
    case SQLITE_PERM:
        failure = EACCES;
        return NCG_SQL_SYSTEM;
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        failure = errno == EFBIG || errno == ENOSPC || errno == EDQUOT
                      ? errno
                      : sqlite3_system_errno(connection);
        return NCG_SQL_SYSTEM;
    default:
        return NCG_SQL_DAMAGED;
    }
}

static ncg_sql_outcome open_database(const char *uri, int wait_milliseconds, sqlite3 **connection)
{
    int code = sqlite3_open_v2(uri, connection,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    if (code == SQLITE_OK) {
        sqlite3_busy_timeout(*connection, wait_milliseconds);
    }
    return judge(*connection, code);
}

static void close_database(sqlite3 *connection)
{
    for (sqlite3_stmt *left; connection && (left = sqlite3_next_stmt(connection, NULL));) {
        sqlite3_finalize(left);
    }
    sqlite3_close(connection);
}

static ncg_sql_outcome execute(sqlite3 *connection, const char *sql)
{
    errno = 0;
    return judge(connection, sqlite3_exec(connection, sql, NULL, NULL, NULL));
}

static ncg_sql_outcome prepare(sqlite3 *connection, const char *sql, sqlite3_stmt **statement)
{
    return judge(connection, sqlite3_prepare_v2(connection, sql, -1, statement, NULL));
}

static int bind_one(sqlite3_stmt *statement, int place, const ncg_sql_value *value)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant */
    const sqlite3_destructor_type copied = SQLITE_TRANSIENT;
    switch (value->type) {
    case NCG_SQL_INTEGER:
        return sqlite3_bind_int64(statement, place, value->integer);
    case NCG_SQL_REAL:
        return sqlite3_bind_double(statement, place, value->real);
    case NCG_SQL_TEXT:
        return sqlite3_bind_text(statement, place, value->text, -1, copied);
    case NCG_SQL_BLOB:
        return sqlite3_bind_blob64(statement, place, value->bytes, value->size, copied);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

static ncg_sql_outcome bind_all(sqlite3_stmt *statement, const ncg_sql_value *values, int count)
{
    int code = SQLITE_OK;
    int wanted = sqlite3_bind_parameter_count(statement);
    for (int i = 0; code == SQLITE_OK && i < count && i < wanted; i++) {
        code = bind_one(statement, i + 1, &values[i]);
    }
    return judge(sqlite3_db_handle(statement), code);
}

static void read_column(sqlite3_value *column, ncg_sql_value *value)
{
    *value = (ncg_sql_value){NCG_SQL_NULL};
    switch (sqlite3_value_type(column)) {
    case SQLITE_INTEGER:
        value->type = NCG_SQL_INTEGER;
        value->integer = sqlite3_value_int64(column);
        value->real = (double)value->integer;
        break;
    case SQLITE_FLOAT:
        value->type = NCG_SQL_REAL;
        value->integer = sqlite3_value_int64(column);
        value->real = sqlite3_value_double(column);
        break;
    case SQLITE_TEXT:
        value->type = NCG_SQL_TEXT;
        value->text = (const char *)sqlite3_value_text(column);
        break;
    case SQLITE_BLOB:
        value->type = NCG_SQL_BLOB;
        value->bytes = sqlite3_value_blob(column);
        value->size = (size_t)sqlite3_value_bytes(column);
        break;
    default:
        break;
    }
}

static ncg_sql_outcome step(sqlite3_stmt *statement, ncg_sql_value *columns, int capacity)
{
    errno = 0;
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW) {
        return judge(sqlite3_db_handle(statement), code);
    }
    int count = sqlite3_data_count(statement);
    for (int i = 0; i < count && i < capacity; i++) {
        read_column(sqlite3_column_value(statement, i), &columns[i]);
    }
    return NCG_SQL_ROW;
}

static void reset(sqlite3_stmt *statement)
{
    sqlite3_reset(statement);
}

static void finalize(sqlite3_stmt *statement)
{
    sqlite3_finalize(statement);
}

static int64_t new_row(sqlite3 *connection)
{
    return sqlite3_last_insert_rowid(connection);
}

static int system_error(void)
{
    return failure ? failure : EIO;
}

NCG_MODULE_TABLE ncg_database neocog_module = {{NCG_DATABASE_VERSION, "SQLite " SQLITE_VERSION},
                                               .open = open_database,
                                               .close = close_database,
                                               .execute = execute,
                                               .prepare = prepare,
                                               .bind = bind_all,
                                               .step = step,
                                               .reset = reset,
                                               .finalize = finalize,
                                               .changes = sqlite3_changes,
                                               .new_row = new_row,
                                               .message = sqlite3_errmsg,
                                               .system_error = system_error};
