#include "neocog/grouping/index.h"

#include "base/random.h"

uint64_t ncg_photo_key(const ncg_pile_face *face)
{
    return face->photo;
}

uint64_t ncg_group_key(const ncg_pile_face *face)
{
    return face->group;
}

/* Numbers the keys through a table, whose slots hold a set's first face plus 1, and counts each
 * set's members in the next set's start. Most keys are small, and have the slot of their own number
 * in the table's first half. The others are hashed into its second. */
static void number_sets(const ncg_pile *pile, ncg_key_fn key_of, uint32_t *table, size_t half,
                        ncg_sets *sets)
{
    for (size_t face = 0; face < pile->count; face++) {
        uint64_t key = key_of(&pile->faces[face]);
        if (key == 0) {
            sets->set_of[face] = NCG_NO_INDEX;
            continue;
        }
        size_t slot = key < half ? key : half + ncg_random_below(&(ncg_random){key}, half);
        while (key >= half && table[slot] && key_of(&pile->faces[table[slot] - 1]) != key) {
            slot = slot + 1 < 2 * half ? slot + 1 : half;
        }
        if (!table[slot]) {
            table[slot] = (uint32_t)face + 1;
            sets->set_of[face] = (uint32_t)sets->count++;
        }
        sets->set_of[face] = sets->set_of[table[slot] - 1];
        sets->starts[sets->set_of[face] + 1]++;
    }
}

ncg_sets ncg_sets_by(const ncg_pile *pile, ncg_key_fn key, ncg_arena *arena)
{
    ncg_sets sets = {.set_of = NCG_TAKE(arena, uint32_t, pile->count),
                     .starts = NCG_TAKE(arena, uint32_t, pile->count + 1),
                     .members = NCG_TAKE(arena, uint32_t, pile->count)};
    size_t half = 2 * pile->count;
    uint32_t *table = NCG_TAKE(arena, uint32_t, 2 * half);
    if (arena->failed) {
        return sets;
    }
    number_sets(pile, key, table, half, &sets);
    uint32_t *next = table;
    for (size_t set = 0; set < sets.count; set++) {
        next[set] = sets.starts[set];
        sets.starts[set + 1] += sets.starts[set];
    }
    for (size_t face = 0; face < pile->count; face++) {
        if (sets.set_of[face] != NCG_NO_INDEX) {
            sets.members[next[sets.set_of[face]]++] = (uint32_t)face;
        }
    }
    return sets;
}
