#include <string.h>

#include "programs/cli/destination.h"
#include "programs/cli/files.h"
#include "programs/cli/output.h"
#include "programs/cli/records.h"
#include "programs/cli/sorting.h"

typedef struct {
    const cli_session *session;
    cli_scan *scan;
    cli_records records;
    cli_destination annotated, sorted;
    cli_sorting sorting;
    const neocog_result *result; /* the one being annotated */
    size_t faces, named;         /* a track counts once */
} recognition;

static neocog_status draw(const void *user, const char *path)
{
    const recognition *work = user;
    neocog_status status =
        neocog_annotate(work->session->context, work->session->model, work->result, path);
    /* What this build cannot draw, it cannot draw for the next picture either. */
    work->scan->broken |= status == NEOCOG_ERROR_UNSUPPORTED;
    return status;
}

static const char *annotated_ending(const char *file)
{
    if (file && cli_has_extension(file, "jpg|jpeg|png")) {
        return strrchr(file, '.');
    }
    static const char photos[] =
        "heic|heif|hif|avif|jxl|webp|jfif|dng|cr2|cr3|nef|arw|orf|rw2|raf|pef";
    return !file || cli_has_extension(file, photos) ? ".jpg" : ".png";
}

/* Of a video, each track's best frame is drawn, as clip-12.33s.jpg. */
static bool annotate(recognition *work, const neocog_result *result)
{
    neocog_result frame = *result;
    work->result = &frame;
    bool whole =
        result->is_video || cli_destination_write(&work->annotated, work->session, result,
                                                  annotated_ending(result->file), draw, work);
    frame.time = -1;
    for (size_t i = 0; whole && i < result->face_count; i++) {
        if (result->faces[i]->is_best && result->faces[i]->time != frame.time) {
            char ending[32];
            frame.time = result->faces[i]->time;
            snprintf(ending, sizeof ending, "-%.2fs.jpg", frame.time);
            whole =
                cli_destination_write(&work->annotated, work->session, result, ending, draw, work);
        }
    }
    work->result = NULL;
    return whole;
}

static bool act(void *user, const neocog_result *result)
{
    recognition *work = user;
    bool annotated = !work->annotated.path || annotate(work, result);
    return !work->scan->broken && (!work->sorted.path || cli_sort(&work->sorting, result)) &&
           annotated;
}

static bool report(void *user, const neocog_result *result)
{
    recognition *work = user;
    for (size_t i = 0; i < result->face_count; i++) {
        bool counts = !result->is_video || result->faces[i]->is_best;
        work->faces += counts;
        work->named += counts && result->faces[i]->person != NEOCOG_NOBODY;
    }
    cli_put_records(&work->records, result);
    if (!result->file) {
        return cli_flush();
    }
    /* Files that were asked for are finished even when nobody reads on. */
    return cli_end_record() || work->annotated.path || work->sorted.path;
}

static bool passes_over(void *user, const char *file)
{
    const recognition *work = user;
    return cli_destination_holds(&work->annotated, file) ||
           cli_destination_holds(&work->sorted, file);
}

static int recognize_all(cli_session *session, cli_scan *scan, recognition *work)
{
    if (!cli_destination_open(&work->annotated, cli_text(session, "annotate"), session, scan) ||
        !cli_destination_open(&work->sorted, cli_text(session, "sort"), session, scan) ||
        !cli_sorting_start(&work->sorting, &work->sorted, session->model) ||
        !cli_scan_run(session, scan)) {
        return CLI_FAILED;
    }
    if (cli_leads(session)) {
        cli_sorting_drop_empty_folders(&work->sorting);
    }
    if (cli_format() == CLI_TABLE && scan->failures < scan->pictures) {
        putchar('\n');
        cli_say("%zu %s%s: %zu named, %zu unknown.", work->faces,
                neocog_model_takes_whole(session->model) ? "picture" : "face",
                cli_plural(work->faces), work->named, work->faces - work->named);
        /* Apart from the results, so that every run writes the same. Tracks hide how many frames
         * there were. */
        if (cli_flush() && !scan->options.tracks) {
            cli_print_speed(stderr, scan);
        }
    }
    return cli_scan_code(scan);
}

static neocog_video_mode video_mode(const cli_session *session)
{
    bool named = false;
    for (int i = 1; i < session->operand_count; i++) {
        named |= neocog_named_as_video(session->operands[i]) != 0;
    }
    return cli_has(session, "videos") ? NEOCOG_VIDEOS_ALL
           : named                    ? NEOCOG_VIDEOS_NAMED
                                      : NEOCOG_VIDEOS_NONE;
}

static int run(cli_session *session)
{
    recognition work = {.session = session};
    cli_scan scan = {.inputs = session->operands + 1,
                     .input_count = (size_t)session->operand_count - 1,
                     .options = NEOCOG_INIT(neocog_scan_options),
                     .act = act,
                     .report = report,
                     .passes_over = passes_over,
                     .user = &work};
    work.scan = &scan;
    bool has_stream = cli_scan_has_stream(&scan);
    if (has_stream && cli_has(session, "sort")) {
        return cli_misuse(session, "--sort links files, and frames from - are none");
    }
    if (!has_stream && cli_has(session, "live")) {
        return cli_misuse(session, "--live is for frames on standard input; give - as the input");
    }
    if (!cli_load_model(session, session->operands[0])) {
        return CLI_FAILED;
    }
    neocog_read_options read = cli_read_options(session);
    neocog_match_options match = cli_match_options(session);
    scan.model = session->model;
    scan.options.read = &read;
    scan.options.match = &match;
    scan.options.live = cli_has(session, "live");
    scan.options.videos = video_mode(session);
    scan.options.tracks = cli_has(session, "tracks");
    work.records = (cli_records){.model = scan.model,
                                 .top = match.top,
                                 .has_frames = has_stream,
                                 .has_videos = scan.options.videos != NEOCOG_VIDEOS_NONE};
    int code = recognize_all(session, &scan, &work);
    cli_sorting_release(&work.sorting);
    cli_destination_close(&work.annotated);
    cli_destination_close(&work.sorted);
    return code;
}

static const cli_option options[] = {
    {"top", CLI_INTEGER, "K", "list each face's K nearest people", .least = 1, .most = INT_MAX},
    {"annotate", CLI_TEXT, "DIR", .help = "write each picture there, with boxes and names"},
    {"sort", CLI_TEXT, "DIR",
     .help = "link each picture there under its people's names, or under 'unknown'"},
    {"videos", CLI_FLAG, NULL, .help = "read the videos in folders and lists too"},
    {"tracks", CLI_FLAG, NULL, .help = "in a video, give each track once, and not in every frame"},
    {"live", CLI_FLAG, NULL, .help = "with -, drop frames that a newer one has overtaken"},
    {0}};

const cli_command cli_recognize = {
    .name = "recognize",
    .operands = "MODEL INPUT...",
    .least_operands = 2,
    .most_operands = CLI_MANY,
    .summary = "Name every face in pictures, videos, folders or a stream",
    .details =
        "An INPUT is a picture, a video, a folder, a list of paths, or - for JPEG or PNM frames on "
        "standard input, as 'ffmpeg -f image2pipe' writes them. A face whose best score "
        "does not exceed the threshold is unknown. In a video, a face is followed from frame to "
        "frame, and that track is named once.",
    .example = "neocog recognize family.ncg party.jpg --annotate out/",
    .options = {options, cli_threshold_options, cli_column_options, cli_face_options,
                cli_backend_options},
    .run = run,
    .shared = true,
};
