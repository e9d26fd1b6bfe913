#include "neocog/network/description.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

enum { MAX_NAME_BYTES = 64, LEAST_GUESSED_KEY = 4 };

static void fault_at(ncg_description *description, neocog_status status, int line,
                     const char *cause)
{
    if (description->status == NEOCOG_OK) {
        description->status =
            ncg_fail(description->error, status, "%s:%d: %s", description->origin, line, cause);
    }
}

/* The entry of that key between `section` and the next heading. */
static ncg_description_entry *find(ncg_description *description, int section, const char *key)
{
    for (int i = section + 1; i < description->entry_count && description->entries[i].value; i++) {
        if (strcmp(description->entries[i].key, key) == 0) {
            return &description->entries[i];
        }
    }
    return NULL;
}

/* `words` never moves: it has room for the whole text. */
static char *keep(ncg_description *description, const char *word)
{
    char *kept = (char *)description->words.data + description->words.size;
    ncg_buffer_add(&description->words, word, strlen(word) + 1);
    return kept;
}

static void read_line(ncg_description *description, char *text, int line)
{
    char *equals = strchr(text, '=');
    size_t length = strlen(text);
    ncg_description_entry *next = &description->entries[description->entry_count];
    if (!equals && strchr("0123456789+-.", text[0]) && description->entry_count > 0 &&
        next[-1].value) {
        description->words.data[description->words.size - 1] = ' ';
        keep(description, text);
    } else if (description->entry_count == NCG_MAX_ENTRIES) {
        fault_at(description, NEOCOG_ERROR_LIMIT, line, "more keys than any network has");
    } else if (text[0] == '[' && text[length - 1] == ']') {
        text[length - 1] = '\0';
        *next = (ncg_description_entry){.key = keep(description, ncg_trim(text + 1)), .line = line};
        description->section = description->entry_count++;
    } else if (equals) {
        *equals = '\0';
        const char *key = keep(description, ncg_trim(text));
        if (find(description, description->section, key)) {
            fault_at(description, NEOCOG_ERROR_FORMAT, line,
                     "this key is given twice in its section; keep one");
        }
        *next = (ncg_description_entry){key, keep(description, ncg_trim(equals + 1)), line, false};
        description->entry_count++;
    } else {
        fault_at(description, NEOCOG_ERROR_FORMAT, line,
                 "this line is neither `[section]` nor `key = value`; start a comment with #");
    }
}

void ncg_description_open(ncg_description *description, const char *text, const char *origin,
                          ncg_error *error)
{
    *description = (ncg_description){.origin = origin, .error = error, .section = -1};
    ncg_buffer lines = {0};
    size_t length = strlen(text);
    ncg_buffer_add(&lines, text, length);
    if (lines.failed || !ncg_buffer_reserve(&description->words, length + 2)) {
        description->status = ncg_fail_memory(error);
    }
    char *cursor = (char *)lines.data;
    char *next;
    for (int line = 1; description->status == NEOCOG_OK && (next = ncg_next_line(&cursor));
         line++) {
        next[strcspn(next, "#")] = '\0';
        next = ncg_trim(next);
        if (*next) {
            read_line(description, next, line);
        }
    }
    description->section = -1;
    ncg_buffer_release(&lines);
}

void ncg_description_close(ncg_description *description)
{
    ncg_buffer_release(&description->words);
}

void ncg_description_fault(ncg_description *description, neocog_status status, const char *key,
                           const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const ncg_description_entry *entry = key ? find(description, description->section, key) : NULL;
    if (!entry && description->section >= 0) {
        entry = &description->entries[description->section];
    }
    fault_at(description, status, entry ? entry->line : 1, cause);
}

/* The first key of the current section that has not been read, else the next heading or the end. */
static int first_unread(const ncg_description *description)
{
    int i = description->section + 1;
    while (i < description->entry_count && description->entries[i].read) {
        i++;
    }
    return i;
}

const char *ncg_description_next(ncg_description *description)
{
    int next = first_unread(description);
    if (next == description->entry_count || description->status != NEOCOG_OK) {
        return NULL;
    }
    const ncg_description_entry *entry = &description->entries[next];
    if (entry->value) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, entry->key,
                              "`%.40s` has no meaning here; check its spelling, or remove it",
                              entry->key);
        return NULL;
    }
    description->section = next;
    return entry->key;
}

/* Whether they differ only in case, and by one letter or one swap of neighbours. */
static bool differ_by_a_slip(const char *typed, const char *key)
{
    while (*key && strncasecmp(typed, key, 1) == 0) {
        typed++;
        key++;
    }
    if (!*typed || !*key) {
        return strlen(typed) + strlen(key) <= 1;
    }
    bool swapped = typed[0] == key[1] && typed[1] == key[0] && strcasecmp(typed + 2, key + 2) == 0;
    return swapped || strcasecmp(typed + 1, key + 1) == 0 || strcasecmp(typed + 1, key) == 0 ||
           strcasecmp(typed, key + 1) == 0;
}

/* The current section's entry of that key. One that misspells it is a fault at its own line. */
static ncg_description_entry *look_up(ncg_description *description, const char *key)
{
    ncg_description_entry *found = find(description, description->section, key);
    const ncg_description_entry *end = description->entries + description->entry_count;
    for (const ncg_description_entry *entry = &description->entries[description->section + 1];
         !found && strlen(key) >= LEAST_GUESSED_KEY && entry < end && entry->value; entry++) {
        if (!entry->read && differ_by_a_slip(entry->key, key)) {
            ncg_description_fault(description, NEOCOG_ERROR_FORMAT, entry->key,
                                  "`%s` has no meaning here; did you mean `%s`?", entry->key, key);
        }
    }
    return found;
}

bool ncg_description_has(ncg_description *description, const char *key)
{
    return look_up(description, key) != NULL;
}

void ncg_description_skip(ncg_description *description, const char *key)
{
    ncg_description_entry *entry = find(description, description->section, key);
    if (entry) {
        entry->read = true;
    }
}

const char *ncg_description_name(ncg_description *description)
{
    const char *name = ncg_description_text(description, "name");
    if (name[0] == '\0' || strlen(name) > MAX_NAME_BYTES) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "name",
                              "`name` takes from 1 to %d bytes", MAX_NAME_BYTES);
    }
    return name;
}

const char *ncg_description_text(ncg_description *description, const char *key)
{
    ncg_description_entry *entry = look_up(description, key);
    if (!entry) {
        ncg_description_fault(
            description, NEOCOG_ERROR_FORMAT, NULL,
            "the part that begins here has no `%s`; add it, or check its spelling", key);
        return "";
    }
    entry->read = true;
    return ncg_trim(entry->value);
}

int ncg_description_numbers(ncg_description *description, const char *key, double least,
                            double most, float *values, int capacity)
{
    const char *cursor = ncg_description_text(description, key);
    int count = 0;
    for (; *cursor; cursor += strspn(cursor, " \t"), count++) {
        const char *word = cursor;
        int length = (int)NCG_MIN(strcspn(word, " \t"), 40);
        double value;
        if (!ncg_parse_number(&cursor, &value) || !strchr(" \t", *cursor)) {
            ncg_description_fault(description, NEOCOG_ERROR_FORMAT, key,
                                  "`%s` holds \"%.*s\", which is not a number; write numbers like "
                                  "3 or 0.25, with spaces between",
                                  key, length, word);
            return 0;
        }
        if (value < least || value > most) {
            ncg_description_fault(description,
                                  value > most ? NEOCOG_ERROR_LIMIT : NEOCOG_ERROR_FORMAT, key,
                                  "`%s` holds %.*s, and its limits are %g and %g; choose a value "
                                  "between them",
                                  key, length, word, least, most);
            return 0;
        }
        if (count < capacity) {
            values[count] = (float)value;
        }
    }
    return count;
}

double ncg_description_number(ncg_description *description, const char *key, double least,
                              double most)
{
    float value = 0;
    if (ncg_description_numbers(description, key, least, most, &value, 1) != 1) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, key, "`%s` takes one number", key);
        return least;
    }
    return value;
}

int ncg_description_count(ncg_description *description, const char *key, int least, int most)
{
    double value = ncg_description_number(description, key, least, most);
    if (value != floor(value)) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, key, "`%s` takes a whole number",
                              key);
    }
    return (int)value;
}

int ncg_description_choice(ncg_description *description, const char *key, const char *choices)
{
    const char *value = ncg_description_text(description, key);
    const char *choice = choices;
    for (int place = 0; *choice; place++) {
        size_t length = strcspn(choice, ",");
        if (strlen(value) == length && strncmp(value, choice, length) == 0) {
            return place;
        }
        choice += length + strspn(choice + length, ", ");
    }
    ncg_description_fault(description, NEOCOG_ERROR_FORMAT, key,
                          "`%s` cannot be \"%.40s\" here; choose from: %s", key, value, choices);
    return 0;
}
