/* Which of a list's columns holds the person. */
#ifndef NCG_DATASET_COLUMNS_H
#define NCG_DATASET_COLUMNS_H

#include "neocog/dataset/entry.h"
#include "neocog/dataset/rows.h"

enum { NCG_NO_COLUMN = -1, NCG_MAX_NAME_COLUMNS = 4 };

typedef struct {
    int count, path;
    int name[NCG_MAX_NAME_COLUMNS]; /* the person is these cells, with spaces between */
    int name_count;
    int box; /* in what `recognize` writes, the first of x, y, w and h; else NCG_NO_COLUMN */
} ncg_columns;

/* The top of a list. */
typedef struct {
    const char *path;           /* the list's, for messages */
    const ncg_text_row *header; /* of no cells, if it has none */
    const ncg_text_row *first;  /* the first row that names a picture */
    int path_column;
} ncg_list_top;

/* 0 for a row that cannot be the header of `top->first`; more, the surer it is that it is. */
int ncg_rate_header(const ncg_list_top *top, const ncg_text_row *row, const char *wanted);

/* Takes the column that the labelling asks for, or else the likeliest, and leaves a notice of
 * which. Where labels are needed, doubt is an error. */
neocog_status ncg_choose_columns(const ncg_list_top *top, ncg_labelling *labelling,
                                 ncg_columns *columns, ncg_error *error);

#endif
