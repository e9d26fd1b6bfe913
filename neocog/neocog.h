/* neocog: face recognition, with a Neocognitron or a pretrained face network.
 *
 * Errors     A function that can fail returns a neocog_status and leaves a message (the file, the
 *            cause, the remedy) in its context; read it with neocog_error(). After a failure,
 *            pointers returned through arguments are NULL. The library never prints or exits.
 * Ownership  What a `_new`, `_load`, `_read` or `**` argument gives you is yours: release it with
 *            the matching `_free`, which accepts NULL. A `const` pointer that a function returns
 *            lives as long as the object it came from. The library copies what it keeps of yours.
 * Threads    A model never changes, so any number of threads may share one. A context, and a set of
 *            faces while you add to it, belong to one thread at a time. Callbacks run on the thread
 *            that made the call. After fork() the child needs a new context; if the parent had
 *            started CUDA, the child gets an error for it and `auto` uses the CPU.
 * Growth     Structures that you fill begin with `size`: set it to sizeof and zero the rest, as
 *            NEOCOG_INIT does. Zero always means the default, and so does a NULL options pointer.
 *            Structures that the library hands to you may gain members at the end.
 * Text       Names are UTF-8. Those that differ only in their blanks, or in whether accents are
 *            composed, are one person's; a stored model that has both keeps both, and finds each by
 *            its exact spelling. Paths are bytes, as the system takes them. */
#ifndef NEOCOG_H
#define NEOCOG_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define NEOCOG_VERSION "1.0.0"

/* A crop is what a Neocognitron sees: 57 rows of 57 grey bytes, top row first. */
#define NEOCOG_SIDE 57
#define NEOCOG_CROP_BYTES 3249

/* A face's points: the eyes, the nose and the mouth's corners, each pair from the left. */
#define NEOCOG_POINTS 5

/* In place of a person's index: an unknown face, or no candidate. */
#define NEOCOG_NOBODY (-1)

#ifdef __cplusplus
#define NEOCOG_INIT(type)                                                                          \
    ([] {                                                                                          \
        type value{};                                                                              \
        value.size = sizeof value;                                                                 \
        return value;                                                                              \
    }())
#else
#define NEOCOG_INIT(type)                                                                          \
    {                                                                                              \
        .size = sizeof(type)                                                                       \
    }
#endif

#ifndef NEOCOG_HAS_STATUS
#define NEOCOG_HAS_STATUS
typedef enum neocog_status {
    NEOCOG_OK = 0,
    NEOCOG_ERROR_ARGUMENT = 1,    /* the call itself is wrong */
    NEOCOG_ERROR_MEMORY = 2,      /* an allocation failed */
    NEOCOG_ERROR_IO = 3,          /* the system refused to read or write */
    NEOCOG_ERROR_FORMAT = 4,      /* a file is damaged, or of another kind */
    NEOCOG_ERROR_LIMIT = 5,       /* input is past a documented limit */
    NEOCOG_ERROR_UNSUPPORTED = 6, /* this build or this network cannot do it */
    NEOCOG_ERROR_BACKEND = 7,     /* the back end cannot run here, or failed */
    NEOCOG_ERROR_DATA = 8,        /* the pictures or people do not allow it */
    NEOCOG_CANCELLED = 9          /* a callback asked to stop */
} neocog_status;
#endif

typedef struct neocog_context neocog_context; /* settings, scratch memory, threads, error text */
typedef struct neocog_model neocog_model;     /* a trained network and the people it knows */
typedef struct neocog_faces neocog_faces;     /* crops in memory, each with a person's name */

/* The version of the library that is running, as NEOCOG_VERSION spells it. */
const char *neocog_version(void);

/* ---- Contexts ---------------------------------------------------------------------------- */

/* NULL only without memory. Threads and CUDA start on first use. */
neocog_context *neocog_context_new(void);
void neocog_context_free(neocog_context *context);

/* The message of the last failure in this context. */
const char *neocog_error(const neocog_context *context);

/* name       values (the default first)
 * backend    auto, reference, cpu, cuda, cuda-chapter
 * threads    0 (all that the process may use), 1, 2, ...
 * device     0, 1, ...: which GPU
 * kernels    fused (where the shapes allow), general
 * precision  fast (fp16 storage on tensor cores), fp32
 * isa        auto, avx512, avx2, portable: the cpu back end's instructions
 * overwrite  yes, no: whether a model, picture or report may replace a file */
neocog_status neocog_set(neocog_context *context, const char *name, const char *value);

typedef enum neocog_notice_kind { NEOCOG_NOTE = 0, NEOCOG_WARNING = 1 } neocog_notice_kind;
typedef void (*neocog_notice_fn)(void *user, neocog_notice_kind kind, const char *text);
/* `total` is 0 when it is not known. Return nonzero to end the call with NEOCOG_CANCELLED. */
typedef int (*neocog_progress_fn)(void *user, const char *task, size_t done, size_t total);

void neocog_on_notice(neocog_context *context, neocog_notice_fn callback, void *user);
void neocog_on_progress(neocog_context *context, neocog_progress_fn callback, void *user);

/* The back end that ran the last batch and the kernels that it chose; "" before the first. */
const char *neocog_backend_used(const neocog_context *context);
const char *neocog_kernels_used(const neocog_context *context);

/* Something that a build or a machine may lack. */
typedef struct neocog_part {
    const char *kind; /* "backend", "device", "format", "detector" or "library" */
    const char *name;
    int available;
    const char *detail; /* what it is, or why it is missing and how to get it */
    int processors;     /* the `cpu` back end's processors, a device's cores; else 0 */
} neocog_part;

typedef void (*neocog_part_fn)(void *user, const neocog_part *part);

/* Reports each part of the given kind (NULL: of every kind). This loads what it asks about. */
void neocog_list_parts(const char *kind, neocog_part_fn callback, void *user);

/* ---- Batches and their memory ------------------------------------------------------------ */

#ifndef NEOCOG_HAS_BATCH_TYPES
#define NEOCOG_HAS_BATCH_TYPES
typedef enum neocog_memory {
    NEOCOG_MEMORY_HOST = 0,
    NEOCOG_MEMORY_PINNED = 1, /* host memory that the GPU reads while it computes */
    NEOCOG_MEMORY_DEVICE = 2  /* on the context's GPU */
} neocog_memory;

/* `count` crops, one after another. */
typedef struct neocog_crops {
    const uint8_t *pixels;
    size_t count;
    neocog_memory memory;
} neocog_crops;

/* Someone whom a face may show. */
typedef struct neocog_candidate {
    int32_t person; /* NEOCOG_NOBODY where the model has too few people */
    float score;
} neocog_candidate;

/* What a batch cost in one stage of a Neocognitron. */
typedef struct neocog_stage_cost {
    size_t size;
    double seconds;       /* for the whole batch; by CUDA events on a GPU */
    double operations;    /* multiplications and additions for one face that reach the scores */
    size_t bytes;         /* memory that the back end holds for the stage */
    int block_x, block_y; /* cuda-chapter: connections by cells in a block; else 0 */
    int blocks;
    double saved; /* how many of `operations` the back end avoids, by transforms and folding */
} neocog_stage_cost;
#endif

/* For callers without CUDA's own allocator; memory from cudaMalloc serves equally. */
neocog_status neocog_memory_new(neocog_context *context, neocog_memory kind, size_t bytes,
                                void **memory);
void neocog_memory_free(neocog_context *context, neocog_memory kind, void *memory);
/* Copies between any two kinds. */
neocog_status neocog_memory_copy(neocog_context *context, void *to, const void *from, size_t bytes);

/* ---- From pictures to crops -------------------------------------------------------------- */

typedef enum neocog_face_mode {
    NEOCOG_FACES_AUTO = 0,  /* decide from the pictures, or as the model did */
    NEOCOG_FACES_WHOLE = 1, /* each picture is a face */
    NEOCOG_FACES_DETECT = 2 /* search each picture for faces */
} neocog_face_mode;

/* Must a folder or a list say who is in each picture? If so, a camera's file name (IMG_4104.jpg)
 * and a list whose person's column is in doubt are errors. */
typedef enum neocog_label_mode {
    NEOCOG_LABELS_AUTO = 0, /* needed by neocog_faces_read(), and optional in a scan */
    NEOCOG_LABELS_NEEDED = 1,
    NEOCOG_LABELS_OPTIONAL = 2, /* as for strangers: the best guess will do */
    NEOCOG_LABELS_UNUSED = 3    /* the same, and no note tells of the guess */
} neocog_label_mode;

/* How files are found, labelled and cropped. */
typedef struct neocog_read_options {
    size_t size;
    neocog_face_mode faces;
    int min_face;              /* the smallest face to look for, in pixels */
    const char *detector;      /* "yunet", or the path of a cascade's XML or YuNet's ONNX */
    const char *label_pattern; /* in a flat folder: a POSIX regex whose group captures the person */
    const neocog_model *like;  /* crop as this model's faces were, where the above are zero */
    neocog_label_mode labels;
    const char *column; /* in a list: the person's column, by its heading or its number from 1 */
    /* Without `like`: the network that the faces are for, as neocog_train() names it. A face
     * network needs this, and so does a description with an [input]: they take other pictures than
     * crops. */
    const char *network;
} neocog_read_options;

/* In the pixels of the upright picture. */
typedef struct neocog_box {
    int32_t x, y, width, height;
} neocog_box;

/* Packed rows of grey (1 channel) or RGB (3) bytes, top row first. */
typedef struct neocog_picture {
    const uint8_t *pixels;
    int width, height, channels;
} neocog_picture;

typedef enum neocog_pixel_format {
    NEOCOG_GREY = 0,
    NEOCOG_RGB = 1,
    NEOCOG_BGR = 2,
    NEOCOG_RGBA = 3,
    NEOCOG_BGRA = 4
} neocog_pixel_format;

/* A picture in memory, one byte a channel. */
typedef struct neocog_image {
    size_t size;
    const uint8_t *pixels; /* the top row */
    int width, height;
    ptrdiff_t stride; /* bytes from a row to the next; 0 if the rows are packed */
    neocog_pixel_format format;
    neocog_memory memory;
    const neocog_box *boxes; /* the faces, if you know them: no detector runs */
    size_t box_count;
    /* The bytes of a picture file, in host memory, in place of the pixels and their layout. */
    const void *file;
    size_t file_size;
} neocog_image;

neocog_faces *neocog_faces_new(void); /* NULL only without memory */
void neocog_faces_free(neocog_faces *faces);

/* `source` says where the crop came from, for messages; it may be NULL. */
neocog_status neocog_faces_add(neocog_context *context, neocog_faces *faces, const uint8_t *crop,
                               const char *person, const char *source);

/* Reads a folder of people's folders, a flat folder or a list, and takes the largest face of each
 * picture; for a face network, the one that agrees with the person's other pictures. A picture that
 * fails costs only itself: it is warned of and counted. A person who is left with none is warned of
 * too. */
neocog_status neocog_faces_read(neocog_context *context, const char *data,
                                const neocog_read_options *options, neocog_faces **faces);

/* The same from pictures that you name or hold: people[i] is in picture i. */
neocog_status neocog_faces_from_files(neocog_context *context, const char *const *paths,
                                      const char *const *people, size_t count,
                                      const neocog_read_options *options, neocog_faces **faces);
neocog_status neocog_faces_from_images(neocog_context *context, const neocog_image *images,
                                       const char *const *people, size_t count,
                                       const neocog_read_options *options, neocog_faces **faces);

size_t neocog_faces_count(const neocog_faces *faces);
size_t neocog_faces_failures(const neocog_faces *faces);    /* pictures that gave no crop */
neocog_crops neocog_faces_crops(const neocog_faces *faces); /* none in a set for a face network */
/* A face's crop; for a face network, its small portrait, of no pixels if none is kept. */
neocog_picture neocog_faces_picture(const neocog_faces *faces, size_t index);
const float *neocog_faces_vector(const neocog_faces *faces, size_t index); /* NULL for a crop */
int32_t neocog_faces_person(const neocog_faces *faces, size_t index);
const char *neocog_faces_source(const neocog_faces *faces, size_t index);
int32_t neocog_faces_people(const neocog_faces *faces); /* numbered as they first appear */
const char *neocog_faces_name(const neocog_faces *faces, int32_t person);

typedef struct neocog_split_options {
    size_t size;
    int shots;  /* pictures of each person to train on; default 1 */
    int people; /* how many to draw; default: all who have more pictures than that */
    uint64_t seed;
} neocog_split_options;

/* Draws pictures to train on. All the others, of the people not drawn too, go to `test`. */
neocog_status neocog_faces_split(neocog_context *context, const neocog_faces *faces,
                                 const neocog_split_options *options, neocog_faces **train,
                                 neocog_faces **test);

/* ---- Training and the gallery ------------------------------------------------------------ */

typedef struct neocog_train_options {
    size_t size;
    /* "robust", "chapter", "resnet29", "sface", or a description's path. The default is the face
     * network that the faces were read for, or else "robust". */
    const char *network;
    const neocog_model *from; /* keep this model's stages and redo the rest */
    uint64_t seed;
    /* The share of strangers that may get a name. The default is 0.01, but for `chapter` no
     * stricter than leaves its own people named. */
    double false_accept;
    const neocog_faces *strangers; /* background people, who are not enrolled */
} neocog_train_options;

neocog_status neocog_train(neocog_context *context, const neocog_faces *faces,
                           const neocog_train_options *options, neocog_model **model);

/* These give a new model and leave `model` as it was. Enrolling skips crops that a person has. */
neocog_status neocog_enroll(neocog_context *context, const neocog_model *model,
                            const neocog_faces *faces, neocog_model **updated);
neocog_status neocog_remove(neocog_context *context, const neocog_model *model, const char *person,
                            neocog_model **updated);
/* `id` is from neocog_model_picture_id(). A person's last picture takes the person with it. */
neocog_status neocog_remove_picture(neocog_context *context, const neocog_model *model,
                                    const char *person, uint32_t id, neocog_model **updated);
/* Forgets faces that were given as `strangers`: one person's, or with NULL everyone's. The two
 * above do so too, for a name that nobody enrolled has. */
neocog_status neocog_remove_strangers(neocog_context *context, const neocog_model *model,
                                      const char *person, neocog_model **updated);
/* `id` is from neocog_model_stranger_id(). */
neocog_status neocog_remove_stranger_picture(neocog_context *context, const neocog_model *model,
                                             uint32_t id, neocog_model **updated);

/* ---- Models ------------------------------------------------------------------------------ */

/* `path` is a model file or a Delphi repository's folder. NULL gives the built-in `chapter`
 * weights, trained on six people of ORL. */
neocog_status neocog_model_load(neocog_context *context, const char *path, neocog_model **model);
/* Replaces `path` all at once, or leaves it as it was. It keeps the owner, group and ACL of a file
 * that it replaces, warns where it cannot or where that file has other hard links, and refuses one
 * that is read-only. */
neocog_status neocog_model_save(neocog_context *context, const neocog_model *model,
                                const char *path);
/* A context that ran the model keeps it alive until it runs another or is freed. */
void neocog_model_free(neocog_model *model);

/* Hold this from loading a model file until its changed copy is saved, and two programs that
 * change it at once both land. It waits for the holder before it. Where the file system cannot
 * lock, it warns and succeeds. */
typedef struct neocog_lock neocog_lock;
neocog_status neocog_lock_new(neocog_context *context, const char *path, neocog_lock **lock);
void neocog_lock_free(neocog_lock *lock);

/* Pascal's real types, by their size in bytes. */
typedef enum neocog_real {
    NEOCOG_SINGLE = 4,
    NEOCOG_REAL48 = 6,
    NEOCOG_DOUBLE = 8,
    NEOCOG_EXTENDED = 10
} neocog_real;

/* Writes a Delphi repository. */
neocog_status neocog_model_export(neocog_context *context, const neocog_model *model,
                                  const char *folder, neocog_real real);
/* Reads Delphi weight files of any names, one for each of the `stages`. The model knows nobody
 * until it is trained on, through `from`. */
neocog_status neocog_model_import(neocog_context *context, int stages, const int *planes,
                                  const char *const *weight_paths, const double *thetas,
                                  neocog_model **model);

const char *neocog_model_network(const neocog_model *model);     /* the network's name */
const char *neocog_model_description(const neocog_model *model); /* its text */
int32_t neocog_model_people(const neocog_model *model);
const char *neocog_model_name(const neocog_model *model, int32_t person); /* NULL for nobody */
int32_t neocog_model_find(const neocog_model *model, const char *name);
/* A face is named when its best score is above this, and above zero. */
float neocog_model_threshold(const neocog_model *model);
const char *neocog_model_threshold_method(const neocog_model *model); /* how it was set */
size_t neocog_model_features(const neocog_model *model); /* last cells, or a vector's length */
/* The SHA-256 of a face network's weights, which the model names and does not hold. NULL for a
 * Neocognitron. */
const char *neocog_model_weights(const neocog_model *model);
/* Its size alone, with no pixels. The width is 0 if each picture keeps its shape. */
neocog_picture neocog_model_input(const neocog_model *model);
/* Whether the functions on crops serve it; if not, those on vectors do. */
int neocog_model_takes_crops(const neocog_model *model);
/* Whether its description has an [input], so that pictures are scaled and never searched. */
int neocog_model_takes_whole(const neocog_model *model);
const char *neocog_model_readout(const neocog_model *model); /* its `kind`, or "nearest-mean" */
neocog_face_mode neocog_model_face_mode(const neocog_model *model);
const char *neocog_model_detector(const neocog_model *model); /* "" for the default */
/* The enrolled crops, which the model owns; none if it came from a Delphi repository. */
const neocog_faces *neocog_model_pictures(const neocog_model *model);
uint32_t neocog_model_picture_id(const neocog_model *model, size_t index);
/* The crops that the model keeps of its `strangers`, which it owns; perhaps none. */
const neocog_faces *neocog_model_strangers(const neocog_model *model);
uint32_t neocog_model_stranger_id(const neocog_model *model, size_t index);

typedef struct neocog_layer {
    const char *name;   /* "input", "contrast", "V1", "S1", "C1", "V2", ..., "mix" */
    const char *kind;   /* "input", "contrast", "inhibition", "filter", "pool" or "mix" */
    const char *output; /* the output function, as the description names it; else "" */
    int input;          /* the layer that it reads; -1 for the first */
    int stage;          /* from 1; 0 before the first */
    int planes, side, window;
    int needed_first, needed_count; /* the rows and columns that reach the scores */
    int scales;                     /* if there are several, `side` and `window` are the first's */
} neocog_layer;

int neocog_model_layers(const neocog_model *model); /* 0 for a face network */
const neocog_layer *neocog_model_layer(const neocog_model *model,
                                       int layer); /* NULL past the end */

int neocog_model_find_layer(const neocog_model *model, const char *name); /* -1 if there is none */

/* A layer's cells lie in maps, each [plane][row][column]: one for each scale, and within that for
 * each size of window. A map that its windows do not fit is all zeros. */
typedef struct neocog_map {
    int planes, height, width;
} neocog_map;

#define NEOCOG_MAX_MAPS 256

/* Writes at most `capacity` maps for a picture of that width, and returns how many there are. */
int neocog_layer_maps(const neocog_model *model, int layer, int width, neocog_map *maps,
                      int capacity);

/* Copies a layer's numbers, or with NEOCOG_READOUT the read-out's, and returns how many there are
 * (0: none of that name). It writes at most `capacity`, so ask first with 0. docs/library.md lists
 * the names and shapes. */
#define NEOCOG_READOUT (-1)
size_t neocog_model_array(const neocog_model *model, int layer, const char *name, float *values,
                          size_t capacity);

/* ---- Recognising crops ------------------------------------------------------------------- */

/* Unless neocog_model_takes_crops(), scan pictures, or give the model their vectors. */

typedef struct neocog_match_options {
    size_t size;
    int top;           /* candidates for each face; default 1 */
    int has_threshold; /* nonzero: use `threshold` in place of the model's */
    float threshold;
} neocog_match_options;

/* Fills people[count], and candidates[count][top] (best first) unless it is NULL. */
neocog_status neocog_recognize(neocog_context *context, const neocog_model *model,
                               neocog_crops crops, const neocog_match_options *options,
                               int32_t *people, neocog_candidate *candidates);
/* Fills scores[count][people]. */
neocog_status neocog_scores(neocog_context *context, const neocog_model *model, neocog_crops crops,
                            float *scores);
/* Fills features[count][neocog_model_features()] with the last layer's cells, whitened if the
 * read-out whitens, and scaled to length 1: their dot products are cosines. */
neocog_status neocog_features(neocog_context *context, const neocog_model *model,
                              neocog_crops crops, float *features);
/* Fills cells[count][planes][side][side]. */
neocog_status neocog_activity(neocog_context *context, const neocog_model *model,
                              neocog_crops crops, int layer, float *cells);

/* The same for any model with layers, and pictures as it sees them: a face's `aligned`, or a set's.
 * Each picture's maps follow the last one's. It may be called from a result's callback. */
neocog_status neocog_picture_activity(neocog_context *context, const neocog_model *model,
                                      const neocog_picture *pictures, size_t count, int layer,
                                      float *cells);

typedef struct neocog_verdict {
    int same;
    float score, threshold;
} neocog_verdict;

/* Are two crops of one person? Neither need be enrolled. */
neocog_status neocog_verify(neocog_context *context, const neocog_model *model,
                            const uint8_t *first, const uint8_t *second,
                            const neocog_match_options *options, neocog_verdict *verdict);

/* `count` rows of neocog_model_features() numbers, in host memory, as neocog_face has them. */
typedef struct neocog_vectors {
    const float *values;
    size_t count;
    const float *qualities; /* one for each; NULL if all are good */
} neocog_vectors;

/* neocog_recognize() and neocog_verify() for a model that takes no crops. They need no weights. */
neocog_status neocog_recognize_vectors(neocog_context *context, const neocog_model *model,
                                       neocog_vectors faces, const neocog_match_options *options,
                                       int32_t *people, neocog_candidate *candidates);
neocog_status neocog_verify_vectors(neocog_context *context, const neocog_model *model,
                                    const float *first, const float *second,
                                    const neocog_match_options *options, neocog_verdict *verdict);

/* Tells `auto` that about this many faces will follow, in batches, so that it can judge whether
 * starting a GPU pays. Without it, `auto` goes by what it has seen so far. */
void neocog_expect(neocog_context *context, size_t faces);

/* ---- Recognising pictures ---------------------------------------------------------------- */

typedef struct neocog_face {
    neocog_box box;
    const uint8_t *crop; /* for a face network, `aligned` made small and grey */
    int32_t person;
    int candidate_count;
    const neocog_candidate *candidates;
    float points[NEOCOG_POINTS][2]; /* x and y; estimated if the detector gives none */
    float confidence;               /* the detector's, from 0 to 1; 1 if none ran */
    float quality;                  /* from 0 to 1: low for a small, blurred or turned face */
    neocog_picture aligned;         /* what the network sees */
    /* Of length 1, or all zeros for a blank. With a model of a face network there is always one;
     * otherwise it is NULL unless the scan's options ask for it. A described network that takes no
     * crops always gives its last layer's cells, as they are. */
    const float *vector;
    size_t vector_length;
    /* In a video, one face's boxes in frame after frame are a track. Its faces share their person,
     * candidates and vector, and have the `crop` and `aligned` of its best frame. */
    int32_t track;     /* from 1 in each video; 0 in a picture */
    int32_t is_best;   /* nonzero in that frame */
    double time;       /* of this box, in seconds from the video's beginning */
    double start, end; /* of the track */
} neocog_face;

/* Adds a face from a scan to a set, for `model`'s network. It may be called from the callback. */
neocog_status neocog_faces_add_face(neocog_context *context, neocog_faces *faces,
                                    const neocog_model *model, const neocog_face *face,
                                    const char *person, const char *source);

/* One picture's outcome. It lives until the callback returns. */
typedef struct neocog_result {
    size_t index;      /* counted over all the inputs; in a stream, the frame */
    const char *file;  /* NULL for a picture in memory or a frame */
    const char *label; /* the person, if a folder or list named one; else NULL */
    neocog_status status;
    const char *error; /* NULL unless this picture failed */
    int width, height;
    size_t face_count;
    const neocog_face *const *faces; /* the largest first */
    const void *source;              /* the library's own, for neocog_annotate() */
    /* A video gives a result for each frame that is looked at, all with one `index`. */
    int is_video;
    int continues; /* nonzero: more results of this video follow */
    double time;   /* of the frame, in seconds */
} neocog_result;

/* Called for each picture in input order. Return nonzero to end with NEOCOG_CANCELLED. */
typedef int (*neocog_result_fn)(void *user, const neocog_result *result);

/* Picture i belongs to share (i / NEOCOG_SHARE_RUN) % shares. */
#define NEOCOG_SHARE_RUN 64

typedef enum neocog_video_mode {
    NEOCOG_VIDEOS_NONE = 0,  /* a video fails, as a file that is not a picture */
    NEOCOG_VIDEOS_NAMED = 1, /* read those that are inputs themselves */
    NEOCOG_VIDEOS_ALL = 2    /* and those in folders and lists */
} neocog_video_mode;

/* Whether a scan takes the file for a video, as it does by its extension. */
int neocog_named_as_video(const char *path);

typedef struct neocog_scan_options {
    size_t size;
    const neocog_read_options *read; /* `like` defaults to the model */
    const neocog_match_options *match;
    size_t share, shares; /* take only share `share` of `shares` (for one process of many) */
    int live;             /* in a stream: drop frames that a newer one has overtaken */
    size_t vectors;       /* nonzero: vectors from a Neocognitron too, or without a model */
    neocog_video_mode videos;
    int tracks; /* nonzero: a video gives one result, with each track's best face, by their starts
                 */
    int tagged; /* nonzero: where a file's tags mark a face, a detector's score of 0.3 will do */
} neocog_scan_options;

/* Finds and names every face in pictures, folders and lists, on all threads and in constant
 * memory. With no model, the faces are found and cropped but not named. A picture that fails is a
 * result, not a failure of the call. */
neocog_status neocog_scan_files(neocog_context *context, const neocog_model *model,
                                const char *const *inputs, size_t count,
                                const neocog_scan_options *options, neocog_result_fn callback,
                                void *user);
neocog_status neocog_scan_images(neocog_context *context, const neocog_model *model,
                                 const neocog_image *images, size_t count,
                                 const neocog_scan_options *options, neocog_result_fn callback,
                                 void *user);
/* Reads JPEG or PNM frames from a file descriptor until it ends, answering each as it comes. */
neocog_status neocog_scan_stream(neocog_context *context, const neocog_model *model, int descriptor,
                                 const neocog_scan_options *options, neocog_result_fn callback,
                                 void *user);

/* ---- Features for other programs --------------------------------------------------------- */

/* A .npy or .csv file with a row for each face, written whole or not at all. */
typedef struct neocog_feature_file neocog_feature_file;

/* In place of a layer: the faces' `vector`s. */
#define NEOCOG_VECTORS (-1)

neocog_status neocog_feature_file_new(neocog_context *context, const neocog_model *model, int layer,
                                      const char *path, neocog_feature_file **file);
/* Call it from a scan's callback. A CSV row begins with `source` and `person`, which may be NULL.
 */
neocog_status neocog_feature_file_add(neocog_context *context, neocog_feature_file *file,
                                      const neocog_face *face, const char *source,
                                      const char *person);
/* Gives a row's length; and for a layer the widest picture's width, whose maps every row has, with
 * zeros to the right of a narrower picture's. Either pointer may be NULL. */
neocog_status neocog_feature_file_finish(neocog_context *context, neocog_feature_file *file,
                                         size_t *columns, int *widest);
void neocog_feature_file_free(neocog_feature_file *file);

/* ---- Drawing ----------------------------------------------------------------------------- */

/* Each file is written whole or not at all, as a JPEG if its name ends in .jpg or .jpeg and
 * otherwise as a PNG. Its folder must exist. These may be called from a result's callback. */

/* No crop's PNG is longer. */
#define NEOCOG_CROP_PNG_BYTES 4096

/* Fills png[NEOCOG_CROP_PNG_BYTES] with a crop as a grey PNG, of `*size` bytes. */
neocog_status neocog_crop_encode(neocog_context *context, const uint8_t *crop, uint8_t *png,
                                 size_t *size);
neocog_status neocog_crop_save(neocog_context *context, const uint8_t *crop, const char *path);
neocog_status neocog_picture_save(neocog_context *context, neocog_picture picture,
                                  const char *path);

/* Writes a result's picture, upright and in colour, with a box and a name on each face. Call it
 * from the callback that was given the result. With no model, the boxes have no names. */
neocog_status neocog_annotate(neocog_context *context, const neocog_model *model,
                              const neocog_result *result, const char *path);

/* Writes a labelled sheet of every layer's answer to a crop, or for NULL of the learned features.
 */
neocog_status neocog_inspect(neocog_context *context, const neocog_model *model,
                             const uint8_t *crop, const char *path);

/* The same for any model with layers, and a picture as it sees them: a face's `aligned`. */
neocog_status neocog_inspect_picture(neocog_context *context, const neocog_model *model,
                                     const neocog_picture *picture, const char *path);

/* ---- Evaluation -------------------------------------------------------------------------- */

/* A tally of a model's answers against the people whom the pictures show. Its memory does not grow
 * with the pictures. It belongs to one thread at a time, and the model must outlive it. */
typedef struct neocog_evaluation neocog_evaluation;

typedef struct neocog_evaluation_options {
    size_t size;
    const neocog_match_options *match; /* those with which the faces are named */
    int keep_mistakes; /* nonzero: keep the first 5,000 mistaken faces, for the report */
} neocog_evaluation_options;

/* Counts of pictures, each judged by its largest face. */
typedef struct neocog_tally {
    size_t pictures;  /* of people whom the model knows */
    size_t first;     /* of those: the best candidate is right */
    size_t named;     /* of those: and above the threshold */
    size_t misnamed;  /* of `pictures`: given another person's name */
    size_t strangers; /* pictures of other people */
    size_t accepted;  /* of those: given a name */
    size_t faceless;  /* pictures of anyone that showed no face */
    size_t failures;  /* pictures that failed, or for which no person was given */
} neocog_tally;

/* Pictures of `person` (NEOCOG_NOBODY: of strangers, if they got a name) whose best candidate was
 * `taken_for`. */
typedef struct neocog_confusion {
    int32_t person, taken_for;
    size_t pictures;
    size_t named; /* of those: above the threshold */
} neocog_confusion;

neocog_status neocog_evaluation_new(neocog_context *context, const neocog_model *model,
                                    const neocog_evaluation_options *options,
                                    neocog_evaluation **evaluation);
void neocog_evaluation_free(neocog_evaluation *evaluation);

/* Counts one result of a scan with that model; call it from the callback. */
neocog_status neocog_evaluation_add(neocog_context *context, neocog_evaluation *evaluation,
                                    const neocog_result *result);
/* Recognises crops and counts them. */
neocog_status neocog_evaluation_add_faces(neocog_context *context, neocog_evaluation *evaluation,
                                          const neocog_faces *faces);

const neocog_tally *neocog_evaluation_total(const neocog_evaluation *evaluation);
/* One of the model's people's share of the total; NULL for nobody. */
const neocog_tally *neocog_evaluation_person(const neocog_evaluation *evaluation, int32_t person);
/* Writes the commonest confusions, at most `capacity`, and returns how many there are in all. */
size_t neocog_evaluation_confusions(neocog_evaluation *evaluation, neocog_confusion *confusions,
                                    size_t capacity);

/* Writes one self-contained HTML page, whole or not at all: the rates, the scores against the
 * threshold, the confusion matrix and the mistaken faces. `title` may be NULL. */
neocog_status neocog_evaluation_report(neocog_context *context, neocog_evaluation *evaluation,
                                       const char *title, const char *path);

/* ---- Timing ------------------------------------------------------------------------------ */

/* One stage's share of a run. Stages that share a fused kernel are timed under the last. */
/* Runs the crops to their scores once and fills costs[0 .. stages]: one for each stage, then one
 * for everything else. `capacity` is the array's length; set `size` in its first element. */
neocog_status neocog_profile(neocog_context *context, const neocog_model *model, neocog_crops crops,
                             neocog_stage_cost *costs, int capacity);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
