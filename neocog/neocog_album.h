/* neocog: an album, which takes a pile of photos and videos to named people.
 *
 * An album is one SQLite file; docs/album.md describes it. The conventions of neocog.h hold here.
 * A handle belongs to one thread at a time. Any number of handles and processes may use one file at
 * once: each call sees it whole, and each answer is stored whole or not at all.
 *
 * Faces, photos and groups have numbers from 1, which are never used again; 0 means none. A photo
 * is a content, which several files may hold, and a video is a photo too. Dates are text, as
 * "2019-07-21T14:03:59"; one that you give may stop after the year, the month or the day.
 *
 * A listing calls back for each record, which lives until the callback returns. The callback may
 * read the album but not change it, and returns nonzero to end with NEOCOG_CANCELLED. */
#ifndef NEOCOG_ALBUM_H
#define NEOCOG_ALBUM_H

#include "neocog.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct neocog_album neocog_album;

/* With `create`, a file that does not exist is made. This loads the sqlite module. */
neocog_status neocog_album_open(neocog_context *context, const char *path, int create,
                                neocog_album **album);
void neocog_album_free(neocog_album *album);

/* ---- Scanning ---------------------------------------------------------------------------- */

/* Processes that share a scan's photos. The first (rank 0) calls neocog_album_scan() and alone
 * opens the album; each other calls neocog_album_assist(). The functions return nonzero if they
 * fail. Messages between two ranks must arrive in order. */
typedef struct neocog_album_team {
    size_t size;
    int rank, ranks;
    int (*send)(void *user, int to, const void *bytes, size_t count);
    /* Takes the next message from any rank, which lasts until the next call. Without `wait` it may
     * set *bytes to NULL: none has come. */
    int (*receive)(void *user, int wait, const void **bytes, size_t *count);
    void *user;
} neocog_album_team;

typedef struct neocog_album_scan_options {
    size_t size;
    /* "resnet29", "sface" or a description's path. The default is the album's, and for a new one
     * "resnet29". Another than the album's embeds every face again, and keeps every answer. */
    const char *network;
    const neocog_read_options *read; /* `faces`, `min_face` and `detector`; they are remembered */
    int retry;                       /* nonzero: try the files that failed again */
    const neocog_album_team *team;   /* NULL to work alone */
} neocog_album_scan_options;

/* What one scan did, in files. Set `size`. */
typedef struct neocog_album_scan_report {
    size_t size;
    size_t files;           /* found in the folders: the sum of the next five */
    size_t unchanged;       /* these include files that failed before */
    size_t added;           /* new, and decoded */
    size_t changed;         /* edited, or embedded by another network, and decoded again */
    size_t moved;           /* moved, renamed, copied or touched: known by their content */
    size_t failed;          /* each is warned of */
    size_t removed;         /* no longer there; their answers wait in case they come back */
    size_t missing_folders; /* each is warned of, and nothing of it is dropped */
    size_t faces;           /* found in the files that were decoded */
    size_t tags;            /* names taken from tags */
    double grouping_seconds;
} neocog_album_scan_report;

/* Remembers the folders, and brings the album up to date with all that it remembers: finds and
 * embeds the faces of new and changed files, reads their tags, groups and suggests. What it has
 * done is kept if it is cancelled or killed. A second scan of one album waits for the first.
 * `report` may be NULL. */
neocog_status neocog_album_scan(neocog_context *context, neocog_album *album,
                                const char *const *folders, size_t count,
                                const neocog_album_scan_options *options,
                                neocog_album_scan_report *report);
/* Does what the first rank's scan asks, and returns when that has ended. */
neocog_status neocog_album_assist(neocog_context *context, const neocog_album_team *team);

/* Stops scanning a folder, and takes its files out as if they had been deleted. */
neocog_status neocog_album_drop_folder(neocog_context *context, neocog_album *album,
                                       const char *folder);

/* A face that was found and embedded elsewhere, by the album's network. */
typedef struct neocog_album_given_face {
    const char *file; /* faces in a row with the same file share a photo; it is not opened */
    int width, height;
    const char *date; /* or NULL */
    neocog_box box;
    float quality;
    const float *vector;
    const uint8_t *thumbnail; /* a JPEG, or NULL */
    size_t thumbnail_size;
} neocog_album_given_face;

/* Adds such faces, as for a benchmark or a test. The next scan groups them; it needs no folder and
 * then no weights. If a file exists, a scan of its folder takes it as unchanged. */
neocog_status neocog_album_add(neocog_context *context, neocog_album *album,
                               const neocog_album_given_face *faces, size_t count,
                               size_t vector_length);

/* ---- Reading ----------------------------------------------------------------------------- */

/* Which records of a listing: `limit` of them (0: all) after the first `offset`. */
typedef struct neocog_album_range {
    size_t offset, limit;
} neocog_album_range;

/* Set `size`. */
typedef struct neocog_album_summary {
    size_t size;
    size_t photos, videos, failed_files;
    size_t people, groups;                /* as neocog_album_people() lists them */
    size_t confirmed, suggested, unnamed; /* faces */
    size_t alone;                         /* of the unnamed: in no group */
    size_t ignored;
    size_t answers; /* that neocog_album_undo() can take back */
    char network[256];
} neocog_album_summary;

neocog_status neocog_album_summarize(neocog_context *context, neocog_album *album,
                                     neocog_album_summary *summary);

/* A named person, or a group that has unnamed faces. */
typedef struct neocog_album_person {
    const char *name; /* NULL for a group */
    int64_t group;    /* 0 for a person */
    size_t faces;     /* a person's confirmed faces; a group's faces that are not confirmed */
    size_t suggested; /* a person's further faces; of a group's, those suggested as someone's */
    int64_t cover;    /* a good face to show, or 0 */
    const char *born; /* or NULL */
} neocog_album_person;

typedef enum neocog_album_listed {
    NEOCOG_ALBUM_EVERYONE = 0, /* people, then groups; of each the largest first */
    NEOCOG_ALBUM_PEOPLE = 1,
    NEOCOG_ALBUM_GROUPS = 2
} neocog_album_listed;

typedef int (*neocog_album_person_fn)(void *user, const neocog_album_person *person);
neocog_status neocog_album_people(neocog_context *context, neocog_album *album,
                                  neocog_album_listed listed, neocog_album_range range,
                                  neocog_album_person_fn callback, void *user);

/* Bits, so that a query may ask for several. */
typedef enum neocog_album_state {
    NEOCOG_ALBUM_UNNAMED = 1,
    NEOCOG_ALBUM_SUGGESTED = 2,
    NEOCOG_ALBUM_CONFIRMED = 4,
    NEOCOG_ALBUM_IGNORED = 8
} neocog_album_state;

/* "unnamed", "suggested", "confirmed" or "ignored". */
const char *neocog_album_state_name(neocog_album_state state);

/* In a video, a face is one track. */
typedef struct neocog_album_face {
    int64_t face, photo;
    const char *file;   /* an absolute path */
    int width, height;  /* of the upright photo */
    const char *date;   /* the photo's */
    neocog_box box;     /* all zeros for a name that belongs to the whole photo */
    int64_t group;      /* 0 if it stands alone */
    const char *person; /* or NULL */
    neocog_album_state state;
    float score; /* the cosine with the person's nearest look; 1 if confirmed, 0 if unnamed */
    float quality;
    int detected;      /* 0: a user or a tag gave the box, and it is never learned from */
    int in_video;      /* then the next three are seconds from its beginning */
    double start, end; /* of the track */
    double time;       /* of the frame that the box and the thumbnail are from */
} neocog_album_face;

typedef enum neocog_album_order {
    NEOCOG_ALBUM_BY_NUMBER = 0,
    NEOCOG_ALBUM_SUREST_FIRST = 1, /* by score, then by quality */
    NEOCOG_ALBUM_BY_DATE = 2,      /* the oldest first */
    NEOCOG_ALBUM_BY_FILE = 3       /* a file's faces come together */
} neocog_album_order;

/* The faces that meet every member that is not zero. An unknown person or group is an error. */
typedef struct neocog_album_face_query {
    size_t size;
    const char *person;
    int64_t group; /* -1: in no group */
    int64_t photo, face;
    unsigned states; /* the default is all but the ignored */
    int copies;      /* nonzero: a record for each file that holds the photo, not just the first */
    neocog_album_order order;
    neocog_album_range range;
} neocog_album_face_query;

typedef int (*neocog_album_face_fn)(void *user, const neocog_album_face *face);
neocog_status neocog_album_faces(neocog_context *context, neocog_album *album,
                                 const neocog_album_face_query *query,
                                 neocog_album_face_fn callback, void *user);

typedef struct neocog_album_photo {
    int64_t photo;
    const char *file;
    int width, height;
    const char *date; /* when it was taken, or failing that its file's time */
    int is_video;
    /* From neocog_album_find(): the best of the faces that matched, or 0, with its score and, in a
     * video, its track's seconds. */
    int64_t face;
    float score;
    double start, end;
} neocog_album_photo;

/* Photos by who is in them. With no names and no `like`, it is all of them. */
typedef struct neocog_album_search {
    size_t size;
    const char *const *names; /* all of these people */
    size_t name_count;
    int any;  /* nonzero: any of them will do */
    int only; /* nonzero: and no other face, the ignored aside */
    const char *const *without;
    size_t without_count;
    const char *like;      /* a picture's path: its largest face counts as one more person */
    int64_t like_face;     /* or a face of the album */
    const char *from, *to; /* dates, both included */
    int confirmed;         /* nonzero: suggestions do not count */
    int64_t photo;         /* this photo alone */
    int copies;            /* as for faces */
    int newest_first;      /* the default is the oldest first, and with `like` the most alike */
    neocog_album_range range;
} neocog_album_search;

typedef int (*neocog_album_photo_fn)(void *user, const neocog_album_photo *photo);
neocog_status neocog_album_find(neocog_context *context, neocog_album *album,
                                const neocog_album_search *search, neocog_album_photo_fn callback,
                                void *user);

/* These give a JPEG, which lasts until the next call with this handle. A number that the album
 * lacks is NEOCOG_ERROR_DATA. A preview is the upright photo, read from its file and shrunk to fit
 * a square of `side`; of a video, it is the frame at `time`. */
neocog_status neocog_album_thumbnail(neocog_context *context, neocog_album *album, int64_t face,
                                     const uint8_t **jpeg, size_t *size);
neocog_status neocog_album_preview(neocog_context *context, neocog_album *album, int64_t photo,
                                   int side, double time, const uint8_t **jpeg, size_t *size);

/* A remembered folder or a file. `problem` is NULL, or says why the last scan could not read it. */
typedef int (*neocog_album_path_fn)(void *user, const char *path, const char *problem);
neocog_status neocog_album_folders(neocog_context *context, neocog_album *album,
                                   neocog_album_path_fn callback, void *user);
neocog_status neocog_album_failures(neocog_context *context, neocog_album *album,
                                    neocog_album_range range, neocog_album_path_fn callback,
                                    void *user);

/* ---- Answers ----------------------------------------------------------------------------- */

/* The faces that an answer is about: give one of the three. A group stands for its faces that are
 * not confirmed, or for all if all are. */
typedef struct neocog_album_selection {
    size_t size;
    const int64_t *faces;
    size_t face_count;
    int64_t group;
    const char *person; /* their confirmed faces */
} neocog_album_selection;

/* What an answer did. Set `size`; every function takes NULL for it too. Each answer also brings
 * the suggestions up to date. A name or a number that the album lacks is NEOCOG_ERROR_DATA. */
typedef struct neocog_album_change {
    size_t size;
    const char *answer; /* "name", "tag", "born", "reject", "ignore", "split", "rename", "merge" or
                           "forget"; after an undo, the one that was taken back */
    size_t faces;       /* that it was about */
    size_t suggested;   /* faces that are now suggested as the person whom it named */
    size_t groups;      /* that a split left, or that were merged */
    int64_t face;       /* the face that neocog_album_tag() made or named */
    int64_t group;      /* that neocog_album_merge() left */
} neocog_album_change;

/* Confirms faces as a person's, who is made if new. `born` may be NULL; "" clears it. No face is
 * suggested as theirs in a photo from before it. With no selection, it only sets `born`. */
neocog_status neocog_album_name(neocog_context *context, neocog_album *album, const char *name,
                                const neocog_album_selection *selection, const char *born,
                                neocog_album_change *change);
/* Names what the detector missed, in a photo given by its number or else by a file's path. A box
 * of zeros is the whole photo. A box that is a found face's names that face. */
neocog_status neocog_album_tag(neocog_context *context, neocog_album *album, const char *name,
                               int64_t photo, const char *file, neocog_box box, const char *born,
                               neocog_album_change *change);
/* A face that has a person, confirmed or suggested, is not theirs and will never be suggested so
 * again. It also leaves its group for good if that is the person's, or if it has no person. For a
 * whole group that has a person, or is mostly confirmed, the faces lose the name and stay together.
 */
neocog_status neocog_album_reject(neocog_context *context, neocog_album *album,
                                  const neocog_album_selection *selection,
                                  neocog_album_change *change);
/* They are not faces, or nobody of interest. Naming one by its number brings it back. */
neocog_status neocog_album_ignore(neocog_context *context, neocog_album *album,
                                  const neocog_album_selection *selection,
                                  neocog_album_change *change);
/* Groups a group's or a person's faces again, more strictly. The largest part keeps the number or
 * the name, and the others become unnamed groups. Given faces, it makes a new group of them. */
neocog_status neocog_album_split(neocog_context *context, neocog_album *album,
                                 const neocog_album_selection *selection,
                                 neocog_album_change *change);
/* Makes one group of several, without naming it. It has the first one's number. */
neocog_status neocog_album_merge(neocog_context *context, neocog_album *album,
                                 const int64_t *groups, size_t count, neocog_album_change *change);
/* To a name that exists, it merges the two people. */
neocog_status neocog_album_rename(neocog_context *context, neocog_album *album, const char *name,
                                  const char *new_name, neocog_album_change *change);
/* Erases the name, and the vectors and thumbnails of the person's faces, confirmed and suggested,
 * from the file and its journal. It cannot be undone. */
neocog_status neocog_album_forget(neocog_context *context, neocog_album *album, const char *name,
                                  neocog_album_change *change);
/* Takes back the last answer that is left. NEOCOG_ERROR_DATA if there is none. If that was to
 * forget someone, it only warns, and the next call takes back the answer before. */
neocog_status neocog_album_undo(neocog_context *context, neocog_album *album,
                                neocog_album_change *change);

/* ---- Exports ----------------------------------------------------------------------------- */

typedef struct neocog_album_export_options {
    size_t size;
    int suggested; /* nonzero: suggested names too, and not only the confirmed */
} neocog_album_export_options;

/* In sidecars or links. Set `size`; it may be NULL. */
typedef struct neocog_album_export_report {
    size_t size;
    size_t written, unchanged, removed;
    size_t failed; /* each is warned of */
} neocog_album_export_report;

/* Writes the names into a sidecar beside each photo, and keeps all else that is in it. */
neocog_status neocog_album_export_xmp(neocog_context *context, neocog_album *album,
                                      const neocog_album_export_options *options,
                                      neocog_album_export_report *report);
/* Keeps a folder of links to each person's photos under `folder`, in step with the album. */
neocog_status neocog_album_export_sorted(neocog_context *context, neocog_album *album,
                                         const char *folder,
                                         const neocog_album_export_options *options,
                                         neocog_album_export_report *report);
/* A model of the named people, for neocog_scan_files() and neocog_model_save(). */
neocog_status neocog_album_export_model(neocog_context *context, neocog_album *album,
                                        const neocog_album_export_options *options,
                                        neocog_model **model);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
