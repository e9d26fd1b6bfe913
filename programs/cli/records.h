/* What `recognize` writes for each picture, as it comes. */
#ifndef NCG_CLI_RECORDS_H
#define NCG_CLI_RECORDS_H

#include "programs/cli/command.h"

typedef struct {
    const neocog_model *model;
    int top;
    bool has_frames, has_videos;

    bool begun;
    bool video_has_records; /* the one at hand */
    int name_width;
} cli_records;

void cli_put_records(cli_records *records, const neocog_result *result);

/* Opens a JSON record with its file, and with its bytes too if the name is not UTF-8. */
void cli_put_json_file(const char *file);

#endif
