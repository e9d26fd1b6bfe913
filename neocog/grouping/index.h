/* A pile's faces by what they share: a photo, a group, a person. */
#ifndef NCG_GROUPING_INDEX_H
#define NCG_GROUPING_INDEX_H

#include "neocog/grouping/pile.h"

/* Items in sets, one for each key but 0, in the order in which the keys first come. */
typedef struct {
    size_t count;
    uint32_t *set_of;  /* for each item; NCG_NO_INDEX for the key 0 */
    uint32_t *starts;  /* [count + 1], in `members` */
    uint32_t *members; /* each set's in rising order */
} ncg_sets;

typedef struct {
    const uint32_t *at;
    size_t count;
} ncg_members;

typedef uint64_t (*ncg_key_fn)(const ncg_pile_face *face);

/* Test the arena's `failed`. */
ncg_sets ncg_sets_by(const ncg_pile *pile, ncg_key_fn key, ncg_arena *arena);
uint64_t ncg_photo_key(const ncg_pile_face *face);
uint64_t ncg_group_key(const ncg_pile_face *face);

static inline ncg_members ncg_members_of(const ncg_sets *sets, size_t set)
{
    return (ncg_members){sets->members + sets->starts[set],
                         sets->starts[set + 1] - sets->starts[set]};
}

/* The set that a face is in, itself included; it is empty if the face is in none. */
static inline ncg_members ncg_set_around(const ncg_sets *sets, size_t face)
{
    uint32_t set = sets->set_of[face];
    return set == NCG_NO_INDEX ? (ncg_members){0} : ncg_members_of(sets, set);
}

#endif
