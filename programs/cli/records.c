#include "programs/cli/records.h"

#include <math.h>
#include <stdlib.h>

#include "programs/cli/output.h"
#include "programs/cli/text.h"

enum { LEAST_NAME_WIDTH = 9, MOST_NAME_WIDTH = 28, BOX_WIDTH = 19 };

static const neocog_face *face_at(const neocog_result *result, size_t index)
{
    return index < result->face_count ? result->faces[index] : NULL;
}

/* What --face calls it. */
static void put_number(const neocog_result *result, size_t index, const char *otherwise)
{
    if (index < result->face_count) {
        printf(cli_format() == CLI_TABLE ? "%4zu" : "%zu", index + 1);
    } else {
        fputs_unlocked(otherwise, stdout);
    }
}

/* The candidate of that rank, from 0; or NULL. */
static const neocog_candidate *candidate_at(const neocog_face *face, int rank)
{
    bool exists = face && rank < face->candidate_count;
    return exists && face->candidates[rank].person != NEOCOG_NOBODY ? &face->candidates[rank]
                                                                    : NULL;
}

static cli_value name_of(const cli_records *records, int32_t person)
{
    return cli_string(neocog_model_name(records->model, person));
}

static cli_value score_of(const neocog_candidate *candidate)
{
    return candidate ? cli_real(candidate->score, 3) : cli_null();
}

static void put_member(const char *before, cli_value value)
{
    fputs_unlocked(before, stdout);
    cli_put_value(value);
}

/* With two decimals. A face has twelve such numbers, and printf would take longer over them than a
 * GPU does over the face. */
static void put_hundredths(const char *before, float value)
{
    char text[32];
    char *first = text + sizeof text;
    long hundredths = lrint(100.0 * value);
    *--first = '\0';
    for (long rest = labs(hundredths), place = 0; rest > 0 || place < 3; rest /= 10, place++) {
        if (place == 2) {
            *--first = '.';
        }
        *--first = (char)('0' + rest % 10);
    }
    if (hundredths < 0) {
        *--first = '-';
    }
    fputs_unlocked(before, stdout);
    fputs_unlocked(first, stdout);
}

static void put_json_detection(const neocog_face *face)
{
    if (!face) {
        fputs(", \"points\": null, \"confidence\": null, \"quality\": null", stdout);
        return;
    }
    for (int i = 0; i < NEOCOG_POINTS; i++) {
        put_hundredths(i == 0 ? ", \"points\": [[" : "], [", face->points[i][0]);
        put_hundredths(", ", face->points[i][1]);
    }
    put_hundredths("]], \"confidence\": ", face->confidence);
    put_hundredths(", \"quality\": ", face->quality);
}

static void put_csv_detection(const neocog_face *face)
{
    if (!face) {
        fputs(",,,,,,,,,,,,", stdout);
        return;
    }
    put_hundredths(",", face->confidence);
    put_hundredths(",", face->quality);
    for (int i = 0; i < NEOCOG_POINTS; i++) {
        put_hundredths(",", face->points[i][0]);
        put_hundredths(",", face->points[i][1]);
    }
}

static void put_json_track(const neocog_face *face)
{
    if (!face) {
        fputs(", \"time\": null, \"track\": null, \"start\": null, \"end\": null", stdout);
        return;
    }
    put_hundredths(", \"time\": ", (float)face->time);
    printf(", \"track\": %d", face->track);
    put_hundredths(", \"start\": ", (float)face->start);
    put_hundredths(", \"end\": ", (float)face->end);
}

static void put_csv_track(const neocog_face *face)
{
    if (!face || face->track == 0) {
        fputs(",,,,", stdout);
        return;
    }
    put_hundredths(",", (float)face->time);
    printf(",%d", face->track);
    put_hundredths(",", (float)face->start);
    put_hundredths(",", (float)face->end);
}

/* As a player shows it. */
static void put_clock(const char *before, double seconds)
{
    long tenths = lrint(10 * seconds);
    printf("%s%ld:%02ld.%ld", before, tenths / 600, tenths / 10 % 60, tenths % 10);
}

static void put_table_track(const neocog_face *face)
{
    put_clock(" at ", face->time);
    printf(" (track %d,", face->track);
    put_clock(" ", face->start);
    put_clock(" to ", face->end);
    putchar_unlocked(')');
}

static void put_json_file(const neocog_result *result)
{
    fputs_unlocked("{\"file\": ", stdout);
    if (!result->file) {
        printf("\"-\", \"frame\": %zu", result->index);
    } else {
        cli_write_json_path(stdout, "file", result->file);
    }
}

static void put_json(const cli_records *records, const neocog_result *result, size_t index)
{
    const neocog_face *face = face_at(result, index);
    put_json_file(result);
    if (result->error) {
        put_member(", \"error\": ", cli_string(result->error));
        puts("}");
        return;
    }
    if (face) {
        printf(", \"box\": [%d, %d, %d, %d]", face->box.x, face->box.y, face->box.width,
               face->box.height);
    } else {
        fputs(", \"box\": null", stdout);
    }
    put_member(", \"person\": ", name_of(records, face ? face->person : NEOCOG_NOBODY));
    put_member(", \"score\": ", score_of(candidate_at(face, 0)));
    fputs_unlocked(", \"candidates\": [", stdout);
    const neocog_candidate *candidate;
    for (int rank = 0; (candidate = candidate_at(face, rank)); rank++) {
        put_member(rank > 0 ? ", {\"person\": " : "{\"person\": ",
                   name_of(records, candidate->person));
        put_member(", \"score\": ", score_of(candidate));
        putchar_unlocked('}');
    }
    fputs_unlocked("], \"face\": ", stdout);
    put_number(result, index, "null");
    put_json_detection(face);
    if (result->is_video) {
        put_json_track(face);
    }
    fputs_unlocked("}\n", stdout);
}

static void put_csv_header(const cli_records *records)
{
    printf("file,x,y,w,h,person,score,error%s", records->has_frames ? ",frame" : "");
    for (int rank = 1; records->top > 1 && rank <= records->top; rank++) {
        printf(",person_%d,score_%d", rank, rank);
    }
    printf(",face,confidence,quality,left_eye_x,left_eye_y,right_eye_x,right_eye_y,nose_x,nose_y,"
           "left_mouth_x,left_mouth_y,right_mouth_x,right_mouth_y%s\n",
           records->has_videos ? ",time,track,start,end" : "");
}

static void put_csv(const cli_records *records, const neocog_result *result, size_t index)
{
    const neocog_face *face = face_at(result, index);
    cli_put_value(cli_string(result->file ? result->file : "-"));
    if (face) {
        printf(",%d,%d,%d,%d", face->box.x, face->box.y, face->box.width, face->box.height);
    } else {
        fputs(",,,,", stdout);
    }
    put_member(",", name_of(records, face ? face->person : NEOCOG_NOBODY));
    put_member(",", score_of(candidate_at(face, 0)));
    put_member(",", cli_string(result->error));
    if (records->has_frames) {
        put_member(",", result->file ? cli_null() : cli_count(result->index));
    }
    for (int rank = 0; records->top > 1 && rank < records->top; rank++) {
        const neocog_candidate *candidate = candidate_at(face, rank);
        put_member(",", name_of(records, candidate ? candidate->person : NEOCOG_NOBODY));
        put_member(",", score_of(candidate));
    }
    putchar_unlocked(',');
    put_number(result, index, "");
    put_csv_detection(face);
    if (records->has_videos) {
        put_csv_track(face);
    }
    putchar_unlocked('\n');
}

/* The file comes last, so that the other columns line up without waiting for the longest. */
static void put_table_header(cli_records *records)
{
    int indent = records->top > 1 ? 2 : 0;
    records->name_width = LEAST_NAME_WIDTH;
    for (int32_t person = 0; person < neocog_model_people(records->model); person++) {
        int width = indent + cli_write_plain(NULL, neocog_model_name(records->model, person));
        if (width > records->name_width && width <= MOST_NAME_WIDTH) {
            records->name_width = width;
        }
    }
    bool bold = cli_output_has_colour();
    printf("%s%-*s   score  face  %-*s  file%s\n", bold ? "\x1b[1m" : "", records->name_width,
           "person", BOX_WIDTH, "box (x,y wxh)", bold ? "\x1b[0m" : "");
}

static void put_name_and_score(const cli_records *records, const char *indent, const char *name,
                               const neocog_candidate *candidate)
{
    int spare = records->name_width - printf("%s", indent);
    spare -= cli_write_plain(stdout, name);
    if (candidate) {
        printf("%*s  %6.3f", spare > 0 ? spare : 0, "", (double)candidate->score);
    } else {
        printf("%*s       -", spare > 0 ? spare : 0, "");
    }
}

static void put_table_row(const cli_records *records, const neocog_result *result, size_t index)
{
    const neocog_face *face = face_at(result, index);
    const char *name = result->error ? "(failed)" : "(no face)";
    char box[64] = "-";
    if (face) {
        bool named = face->person != NEOCOG_NOBODY;
        name = named ? neocog_model_name(records->model, face->person) : "(unknown)";
        snprintf(box, sizeof box, "%d,%d %dx%d", face->box.x, face->box.y, face->box.width,
                 face->box.height);
    }
    put_name_and_score(records, "", name, candidate_at(face, 0));
    fputs_unlocked("  ", stdout);
    put_number(result, index, "   -");
    printf("  %-*s  ", BOX_WIDTH, box);
    if (result->file) {
        cli_write_plain(stdout, result->file);
    } else {
        printf("frame %zu", result->index);
    }
    if (face && result->is_video) {
        put_table_track(face);
    }
    putchar_unlocked('\n');
    const neocog_candidate *candidate;
    for (int rank = face && face->person != NEOCOG_NOBODY;
         records->top > 1 && (candidate = candidate_at(face, rank)); rank++) {
        put_name_and_score(records, "  ", neocog_model_name(records->model, candidate->person),
                           candidate);
        putchar_unlocked('\n');
    }
}

void cli_put_records(cli_records *records, const neocog_result *result)
{
    cli_format_kind format = cli_format();
    if (!records->begun && format == CLI_CSV) {
        put_csv_header(records);
    } else if (!records->begun && format == CLI_TABLE) {
        put_table_header(records);
    }
    records->begun = true;
    /* A frame without a face has no record, unless the whole video has none. */
    bool silent = result->face_count == 0 && !result->error &&
                  (result->continues || records->video_has_records);
    records->video_has_records = result->continues && (records->video_has_records || !silent);
    if (silent) {
        return;
    }
    for (size_t i = 0; i == 0 || i < result->face_count; i++) {
        if (format == CLI_JSON) {
            put_json(records, result, i);
        } else if (format == CLI_CSV) {
            put_csv(records, result, i);
        } else {
            put_table_row(records, result, i);
        }
    }
}

void cli_put_json_file(const char *file)
{
    put_json_file(&(neocog_result){.file = file});
}
