/* Reading a description's sections as a hierarchy's levels. */
#ifndef NCG_NETWORK_SECTIONS_H
#define NCG_NETWORK_SECTIONS_H

#include "neocog/network/description.h"
#include "neocog/network/hierarchy.h"

/* The limits of a hierarchy that is not planned. */
enum {
    NCG_MAX_INPUT_SIDE = 1024,
    NCG_MAX_WINDOW = 63,
    NCG_MAX_MAP_CELLS = 1 << 24, /* for a square picture, if its width is open */
};

enum { NCG_MAX_LAYER_CELLS = 1 << 20 }; /* in a plan */

/* Set `hierarchy`, which is all zeros, and `arena`, and open the description. */
typedef struct {
    ncg_description description;
    ncg_hierarchy *hierarchy;
    ncg_arena *arena;
    size_t weights;
    const ncg_description_entry *unplanned; /* the first that the plan cannot do, or NULL */
    bool ended;
} ncg_sections;

void ncg_read_sections(ncg_sections *self);

/* Whether there has been no fault, and memory has sufficed. */
bool ncg_sections_sound(ncg_sections *self);

/* The rest is for the sections' own files. */

void ncg_read_filter(ncg_sections *self);
void ncg_read_pool(ncg_sections *self);
void ncg_read_readout(ncg_sections *self);

/* Each reads the keys of `weights = gabor` or `centre-surround`, and gives a filter its banks. */
void ncg_read_gabor(ncg_sections *self, ncg_level *level);
void ncg_read_centre_surround(ncg_sections *self, ncg_level *level);

static inline ncg_level *ncg_last_level(const ncg_sections *self)
{
    return &self->hierarchy->levels[self->hierarchy->level_count - 1];
}

/* A new level, which starts out with the planes, scales and stage of the one below. */
ncg_level *ncg_add_level(ncg_sections *self, ncg_level_kind kind);

/* Reads from one to `capacity` whole numbers, and returns how many; 1 after a fault. */
int ncg_read_counts(ncg_sections *self, const char *key, int most, int *counts, int capacity);
/* The same for `window`. */
int ncg_read_window_sizes(ncg_sections *self, int *sizes, int capacity);

/* Reads `side`, or else up to `capacity` strides, whose number it returns. */
int ncg_read_spacing(ncg_sections *self, ncg_level *level, int *strides, int capacity);

/* Faults windows of that size, or a `side`, that do not fit the first map below the level. */
void ncg_check_fit(ncg_sections *self, const ncg_level *level, int window);

/* A window's worth of fixed weights: its numbers, `ones`, or `mean` for equal ones that sum to 1.
 */
const float *ncg_read_table(ncg_sections *self, const char *key, int window);

/* Room for more of the last level's weights; NULL past a limit, whose fault is at `key`. */
float *ncg_take_weights(ncg_sections *self, const char *key, size_t count);

/* Faults a level with too many cells to hold. */
void ncg_check_cells(ncg_sections *self, const ncg_level *level, const char *key);

#endif
