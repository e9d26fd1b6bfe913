#ifndef NCG_TABLE_SPLIT_H
#define NCG_TABLE_SPLIT_H

#include "neocog/table/table.h"

/* Finds the separator, and replaces the table's contents by their cells. table->row_list gets every
 * row that is not empty. */
neocog_status ncg_table_split(neocog_table *table, char *separator, ncg_error *error);

/* How many of a row's cells are numbers, with either decimal mark. */
int ncg_count_numbers(const ncg_table_row *row);

#endif
