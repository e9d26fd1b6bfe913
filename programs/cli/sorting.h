/* `recognize --sort`: a link to each picture under each of its people's names, kept in step with
 * what earlier runs left there. Each function prints its failure. */
#ifndef NCG_CLI_SORTING_H
#define NCG_CLI_SORTING_H

#include "programs/cli/destination.h"

/* Start from all zeros. */
typedef struct {
    const cli_destination *destination;
    const neocog_model *model;
    /* The links of earlier runs, in the order of their hashes. */
    struct cli_old_link {
        uint64_t hash; /* of the picture's real path */
        char *path;
    } * links;
    size_t count, capacity;
    /* Those named so far in the picture, or in the frames of the video. */
    int32_t *people;
    size_t people_count, index;
} cli_sorting;

/* Looks at the links that are there. Release the sorting whether this succeeds or not. */
bool cli_sorting_start(cli_sorting *sorting, const cli_destination *destination,
                       const neocog_model *model);
void cli_sorting_release(cli_sorting *sorting);

/* Makes a picture's links, and then removes its old ones under other names. A video's are made
 * at its last result. */
bool cli_sort(cli_sorting *sorting, const neocog_result *result);

/* Removes the folders that lost their last link. No other process may still be sorting. */
void cli_sorting_drop_empty_folders(cli_sorting *sorting);

#endif
