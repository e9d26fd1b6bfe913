#include "neocog/classify/labels.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "neocog/context/context.h"

enum { MAX_LABEL_FILE_BYTES = 64 << 20, IMAGENET_CLASSES = 1000 };

static const char digits[] = "0123456789";

typedef struct {
    char *at; /* in the text, which is cut up in place */
    const char **labels;
    int room;  /* in `labels`; more are only counted */
    int count; /* one past the highest index */
} parser;

static void add_label(parser *self, int index, const char *label)
{
    if (index < self->room) {
        self->labels[index] = label;
    }
    self->count = NCG_MAX(self->count, index + 1);
}

/* ---- A line for each ---- */

/* What follows the line's own number or a WordNet id; NULL if it begins with neither. */
static const char *after_prefix(const char *line, int index)
{
    bool wordnet = line[0] == 'n' && strspn(line + 1, digits) == 8;
    const char *end = line + wordnet + strspn(line + wordnet, digits);
    if (end == line || (!wordnet && strtol(line, NULL, 10) != index)) {
        return NULL;
    }
    const char *rest = end + strspn(end, " \t:;,");
    return rest > end && *rest ? rest : NULL;
}

static void parse_lines(parser *self)
{
    char *line;
    bool prefixed = true;
    for (int index = 0; (line = ncg_next_line(&self->at)); index++) {
        line = ncg_trim(line);
        if (*line) {
            add_label(self, index, line);
            prefixed &= after_prefix(line, index) != NULL;
        }
    }
    for (int i = 0; prefixed && i < NCG_MIN(self->count, self->room); i++) {
        self->labels[i] = self->labels[i] ? after_prefix(self->labels[i], i) : NULL;
    }
}

/* ---- JSON, and Python's literals ---- */

/* Moves past the next character that is not a space, if it is this one. */
static bool accept(parser *self, char wanted)
{
    self->at += strspn(self->at, " \t\r\n");
    bool found = *self->at == wanted;
    self->at += found;
    return found;
}

/* The code of a \uXXXX at `text`, or 0. */
static uint32_t escaped_code(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u' || strspn(text + 2, "0123456789abcdefABCDEF") < 4) {
        return 0;
    }
    char hex[] = {text[2], text[3], text[4], text[5], '\0'};
    return (uint32_t)strtoul(hex, NULL, 16);
}

/* Adds the character that the text, or its escape, stands for. */
static void take_character(parser *self, ncg_buffer *text)
{
    uint32_t code = escaped_code(self->at);
    if (code == 0) {
        bool escaped = *self->at == '\\' && self->at[1];
        bool spacing = escaped && strchr("ntr", self->at[1]);
        ncg_buffer_add(text, spacing ? " " : self->at + escaped, 1);
        self->at += 1 + escaped;
        return;
    }
    self->at += strlen("\\uXXXX");
    uint32_t low = escaped_code(self->at);
    if (code >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10) { /* a pair of surrogates */
        code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
        self->at += strlen("\\uXXXX");
    }
    ncg_add_utf8(text, code >> 11 == 0xD800 >> 11 ? 0xFFFD : code);
}

/* A text in either kind of quotes, or NULL. It replaces its own spelling, which is longer. */
static const char *parse_string(parser *self)
{
    if (!accept(self, '"') && !accept(self, '\'')) {
        return NULL;
    }
    char *start = self->at - 1;
    ncg_buffer text = {0};
    while (*self->at && *self->at != *start) {
        take_character(self, &text);
    }
    bool whole = *self->at && !text.failed;
    if (whole) {
        self->at++;
        memcpy(start, text.size ? (const char *)text.data : "", text.size + 1);
    }
    ncg_buffer_release(&text);
    return whole ? start : NULL;
}

/* A text, or the last in a list of them. */
static const char *parse_label(parser *self)
{
    if (!accept(self, '[')) {
        return parse_string(self);
    }
    const char *label;
    do {
        label = parse_string(self);
    } while (label && accept(self, ','));
    return accept(self, ']') ? label : NULL;
}

/* A whole number, in quotes or not, and its colon; negative if that is not there. */
static int parse_key(parser *self)
{
    const char *quoted = parse_string(self);
    const char *key = quoted ? quoted : self->at;
    size_t length = strspn(key, digits);
    self->at += quoted ? 0 : length;
    return length > 0 && length < 10 && accept(self, ':') ? (int)strtol(key, NULL, 10) : -1;
}

static bool parse_literal(parser *self)
{
    static const char member[] = "\"id2label\"";
    char *inner = strstr(self->at, member);
    if (inner) {
        self->at = inner + strlen(member);
        accept(self, ':');
    }
    bool keyed = accept(self, '{');
    char closer = keyed ? '}' : ']';
    if (!keyed && !accept(self, '[')) {
        return false;
    }
    while (!accept(self, closer)) {
        int index = keyed ? parse_key(self) : self->count;
        const char *label = index >= 0 ? parse_label(self) : NULL;
        if (!label || (!accept(self, ',') && *self->at != closer)) {
            return false;
        }
        add_label(self, index, label);
    }
    return true;
}

/* ---- Either ---- */

/* A first label such as "[unknown]" does not make a list of lines JSON. */
static bool is_literal(const char *text)
{
    text += strspn(text, " \t\r\n");
    const char *next = *text ? text + 1 + strspn(text + 1, " \t\r\n") : text;
    return (*text == '[' || *text == '{') && (*next == '"' || *next == '\'' || *next == '[' ||
                                              (*text == '{' && isdigit((unsigned char)*next)));
}

/* Some ImageNet networks and lists have a class for the background before the thousand. */
static void match_background(parser *self, int classes)
{
    if (self->count == IMAGENET_CLASSES + 1 && classes == IMAGENET_CLASSES && self->labels[0] &&
        (strcasestr(self->labels[0], "background") || strcasestr(self->labels[0], "dummy"))) {
        self->labels++;
        self->count--;
    } else if (self->count == IMAGENET_CLASSES && classes == IMAGENET_CLASSES + 1) {
        memmove(self->labels + 1, self->labels, (size_t)self->count++ * sizeof *self->labels);
        self->labels[0] = "background";
    }
}

static neocog_status parse(const char *name, const void *bytes, size_t size, int classes,
                           ncg_arena *arena, const char ***labels, ncg_error *error)
{
    ncg_buffer text = {0};
    ncg_add_as_utf8(&text, bytes, size);
    parser self = {.at = ncg_arena_string(arena, text.data ? (const char *)text.data : ""),
                   .labels = NCG_TAKE(arena, const char *, (size_t)classes + 1),
                   .room = classes + 1};
    bool failed = text.failed || arena->failed;
    ncg_buffer_release(&text);
    if (failed) {
        return ncg_fail_memory(error);
    }
    if (!is_literal(self.at)) {
        parse_lines(&self);
    } else if (!parse_literal(&self)) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: its labels are unreadable after the first %d; give a list of names, a "
                        "table from numbers to names, or one name a line",
                        name, self.count);
    }
    match_background(&self, classes);
    if (self.count != classes) {
        return ncg_fail(error, NEOCOG_ERROR_DATA,
                        "%s: it has %d label%s, and the network has %d classes; give --labels a "
                        "file with one name for each",
                        name, self.count, self.count == 1 ? "" : "s", classes);
    }
    *labels = self.labels;
    return NEOCOG_OK;
}

neocog_status ncg_read_labels(neocog_context *context, const neocog_graph *graph, const char *path,
                              int classes, ncg_arena *arena, const char ***labels)
{
    *labels = NULL;
    if (!path) {
        const char *text = neocog_graph_metadata(graph, "labels");
        text = text ? text : neocog_graph_metadata(graph, "names"); /* Ultralytics's key */
        if (text && parse(graph->name, text, strlen(text), classes, arena, labels,
                          &context->error) != NEOCOG_OK) {
            ncg_warn(context, "%s", context->error.text);
        }
        return NEOCOG_OK;
    }
    ncg_buffer file = {0};
    neocog_status status = ncg_read_file(path, MAX_LABEL_FILE_BYTES, &file, &context->error);
    if (status == NEOCOG_OK) {
        status = parse(path, file.data, file.size, classes, arena, labels, &context->error);
    }
    ncg_buffer_release(&file);
    return status;
}
