/* The syntax of a network's description: `[section]` lines, `key = value` lines whose value may go
 * on over following lines of numbers, and comments from `#`. */
#ifndef NCG_NETWORK_DESCRIPTION_H
#define NCG_NETWORK_DESCRIPTION_H

#include "base/memory.h"

enum { NCG_MAX_DESCRIPTION_BYTES = 1 << 18, NCG_MAX_ENTRIES = 512 };

/* A section's heading, which has no value, or a key. */
typedef struct {
    const char *key;
    char *value;
    int line;
    bool read;
} ncg_description_entry;

/* The first fault sticks: after it, the readers below return harmless values, so that a caller
 * tests `status` only before it depends on one. */
typedef struct {
    const char *origin;
    ncg_error *error;
    neocog_status status;
    ncg_buffer words;
    int entry_count;
    int section; /* the current one's heading; -1 for what precedes the first */
    ncg_description_entry entries[NCG_MAX_ENTRIES];
} ncg_description;

void ncg_description_open(ncg_description *description, const char *text, const char *origin,
                          ncg_error *error);
void ncg_description_close(ncg_description *description);

/* Faults any key of the current section that was never read, and moves to the next. Returns its
 * name, or NULL at the end or after a fault. */
const char *ncg_description_next(ncg_description *description);

/* A fault at the line of `key` in the current section, or with NULL at its heading. */
void ncg_description_fault(ncg_description *description, neocog_status status, const char *key,
                           const char *format, ...) NCG_PRINTF(4, 5);

bool ncg_description_has(ncg_description *description, const char *key);
/* Lets a key stand, if it is there, that belongs to something turned off. */
void ncg_description_skip(ncg_description *description, const char *key);

/* The `name` that precedes the first section. */
const char *ncg_description_name(ncg_description *description);

/* Each of these faults if the key is missing. */
const char *ncg_description_text(ncg_description *description, const char *key);
double ncg_description_number(ncg_description *description, const char *key, double least,
                              double most);
int ncg_description_count(ncg_description *description, const char *key, int least, int most);
/* The value's place among `choices`, written as "one, two, three". */
int ncg_description_choice(ncg_description *description, const char *key, const char *choices);
/* Stores at most `capacity` numbers and returns how many the value has. */
int ncg_description_numbers(ncg_description *description, const char *key, double least,
                            double most, float *values, int capacity);

#endif
