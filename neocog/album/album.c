/* Opening an album, and making a new one.
 *
 * The file is in SQLite's WAL mode, in which readers never wait and never hold a writer up. */
#include "neocog/album/album.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/embed.h"

NCG_EMBED(ncg_album_schema, "neocog/album/schema.sql");

enum { APPLICATION_ID = 0x4e434741 /* "NCGA" */, SCHEMA_VERSION = 1 };
enum { WAIT_MILLISECONDS = 120000, RETRY_MICROSECONDS = 10000 };

neocog_status ncg_load_database(const ncg_database **database, ncg_error *error)
{
    return ncg_module_load("sqlite", NCG_DATABASE_VERSION, "libsqlite3-dev",
                           (const void **)database, error);
}

void ncg_give_sized(void *theirs, const void *ours, size_t our_size)
{
    size_t size = theirs ? NCG_MIN(*(const size_t *)theirs, our_size) : 0;
    if (size > sizeof size) {
        memcpy((char *)theirs + sizeof size, (const char *)ours + sizeof size, size - sizeof size);
    }
}

static void disconnect(neocog_album *album)
{
    album->database->close(album->connection);
    album->connection = NULL;
    memset(album->kept, 0, sizeof album->kept);
}

typedef struct {
    int64_t application, version, tables;
} heading;

/* Connects, and reads what kind of database it is. */
static heading connect_to(neocog_album *album, const char *parameters)
{
    ncg_buffer uri = {0};
    ncg_buffer_printf(&uri, "file:%s", album->path[0] == '/' ? "//" : "./");
    for (const char *at = album->path; *at; at++) {
        ncg_buffer_printf(&uri, strchr("%?#", *at) ? "%%%02X" : "%c", *at);
    }
    ncg_buffer_printf(&uri, "%s", parameters);
    ncg_sql_judge(album, uri.failed ? NCG_SQL_NO_MEMORY
                                    : album->database->open((const char *)uri.data,
                                                            WAIT_MILLISECONDS, &album->connection));
    ncg_buffer_release(&uri);
    heading found = {0};
    for (ncg_query rows = ncg_select(album, "SELECT *, (SELECT count(*) FROM sqlite_master) "
                                            "FROM pragma_application_id, pragma_user_version");
         ncg_next_row(&rows);) {
        found = (heading){rows.at[0].integer, rows.at[1].integer, rows.at[2].integer};
    }
    return found;
}

/* Even a reader makes files beside a database in WAL mode. Where the folder is read-only or the
 * disk is full, the album alone will do, unless a journal holds some of it. */
static heading connect_somehow(neocog_album *album)
{
    heading found = connect_to(album, "");
    char journal[PATH_MAX + sizeof "-wal"];
    struct stat about;
    snprintf(journal, sizeof journal, "%s-wal", album->path);
    if (album->status == NEOCOG_ERROR_IO && (stat(journal, &about) != 0 || about.st_size == 0)) {
        album->unwritable = album->database->system_error();
        album->status = NEOCOG_OK;
        disconnect(album);
        found = connect_to(album, "?mode=ro&immutable=1");
    }
    return found;
}

/* Two programs may do this at once. SQLite does not wait for the lock that WAL mode begins with. */
static neocog_status make_tables(neocog_context *context, neocog_album *album)
{
    ncg_sql_outcome outcome = NCG_SQL_BUSY;
    for (int waited = 0; outcome == NCG_SQL_BUSY && waited < WAIT_MILLISECONDS;
         waited += RETRY_MICROSECONDS / 1000) {
        usleep(waited ? RETRY_MICROSECONDS : 0);
        /* With smaller pages, thumbnails would leave much of each empty. */
        outcome = album->database->execute(album->connection,
                                           "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL");
    }
    album->writing = true;
    if (!album->unwritable) {
        NCG_TRY(ncg_sql_judge(album, outcome));
    }
    NCG_TRY(ncg_sql_begin(context, album, NCG_WRITING));
    if (ncg_sql(album, "PRAGMA user_version").value == 0) {
        char marks[80];
        snprintf(marks, sizeof marks, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                 APPLICATION_ID, SCHEMA_VERSION);
        ncg_sql_script(album, ncg_album_schema);
        ncg_sql_script(album, marks);
    }
    return ncg_sql_end(album, NEOCOG_OK);
}

/* A file that is there is never opened here: closing it would drop SQLite's locks on it. */
static neocog_status check_file(const char *path, bool create, ncg_error *error)
{
    struct stat about;
    if (stat(path, &about) == 0) {
        return S_ISREG(about.st_mode)
                   ? NEOCOG_OK
                   : ncg_fail_system(error, path, "open the album",
                                     S_ISDIR(about.st_mode) ? EISDIR : NCG_NOT_A_FILE);
    }
    if (errno == ENOENT && !create) {
        return ncg_fail(error, NEOCOG_ERROR_IO,
                        "%s: there is no such album; check the path, or make it with `neocog album "
                        "scan ALBUM FOLDER`",
                        path);
    }
    int descriptor = errno == ENOENT ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (descriptor < 0) {
        return ncg_fail_system(error, path, create ? "make the album" : "open the album", errno);
    }
    close(descriptor);
    return NEOCOG_OK;
}

static neocog_status open_album(neocog_context *context, neocog_album *album, bool create)
{
    NCG_TRY(check_file(album->path, create, &context->error));
    heading found = connect_somehow(album);
    ncg_sql_script(album, "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16000000;"
                          "PRAGMA temp_store = MEMORY");
    NCG_TRY(album->status);
    if (found.application == 0 && found.version == 0 && found.tables == 0) {
        return create ? make_tables(context, album)
                      : ncg_sql_fail(album, NEOCOG_ERROR_FORMAT,
                                     "the album is empty; fill it with `neocog album scan ALBUM "
                                     "FOLDER`, or restore it from a backup");
    }
    if (found.application != APPLICATION_ID || found.version < 1) {
        return ncg_sql_judge(album, NCG_SQL_NOT_A_DATABASE);
    }
    if (found.version > SCHEMA_VERSION) {
        return ncg_sql_fail(album, NEOCOG_ERROR_UNSUPPORTED,
                            "the album is of version %lld, and this program knows only up to "
                            "version %d; use a later neocog",
                            (long long)found.version, SCHEMA_VERSION);
    }
    return NEOCOG_OK;
}

neocog_status neocog_album_open(neocog_context *context, const char *path, int create,
                                neocog_album **album)
{
    ncg_error *error = &context->error;
    if (album) {
        *album = NULL;
    }
    if (!album || !path || !path[0] || strlen(path) >= PATH_MAX) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "the album's path is missing or too long; name its file");
    }
    const ncg_database *database;
    NCG_TRY(ncg_load_database(&database, error));
    neocog_album *made = calloc(1, sizeof *made);
    if (!made) {
        return ncg_fail_memory(error);
    }
    memcpy(made->path, path, strlen(path) + 1);
    made->database = database;
    made->context = context;
    neocog_status status = open_album(context, made, create != 0);
    if (status == NEOCOG_OK) {
        *album = made;
    } else {
        neocog_album_free(made);
    }
    return status;
}

void neocog_album_free(neocog_album *album)
{
    if (album) {
        disconnect(album);
        ncg_buffer_release(&album->jpeg);
        free(album);
    }
}
