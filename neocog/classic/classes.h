/* The classes that a table's column names. */
#ifndef NCG_CLASSIC_CLASSES_H
#define NCG_CLASSIC_CLASSES_H

#include "neocog/table/table.h"

typedef struct {
    int count;          /* 0 if there are more than were asked for */
    const char **names; /* in order: as numbers if all are, and else as text */
    float *of_rows;
    size_t rarest_row;   /* the first of the smallest class, which may be a misspelling */
    bool numbers, whole; /* are all the cells numbers, and whole ones? */
} ncg_classes;

/* Finds up to `most` classes. An empty cell is an error, and so is text in a column that is nearly
 * all numbers. */
neocog_status ncg_find_classes(const neocog_table *table, int column, int most, ncg_arena *arena,
                               ncg_classes *classes, ncg_error *error);

#endif
