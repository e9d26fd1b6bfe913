#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "programs/cli/album/album.h"
#include "programs/cli/scan.h"

enum { FAILURES_FOR_PEOPLE = 10 };

static int put_failure(void *user, const char *path, const char *problem)
{
    (void)user;
    if (cli_format() == CLI_JSON) {
        CLI_PUT_ROW({"file", cli_path(path)}, {"error", cli_string(problem)});
    }
    cli_say("  %s", path);
    return 0;
}

static neocog_status list_failures(cli_session *session, neocog_album *album)
{
    neocog_album_range range = {.limit = cli_format() == CLI_JSON ? 0 : FAILURES_FOR_PEOPLE};
    cli_json_open("failures", '[');
    neocog_status status = neocog_album_failures(session->context, album, range, put_failure, NULL);
    cli_json_close();
    return status;
}

static void put_fields(const neocog_album_scan_report *report, const neocog_album_summary *summary,
                       double seconds)
{
    CLI_PUT_FIELDS({"files", cli_count(report->files)}, {"added", cli_count(report->added)},
                   {"changed", cli_count(report->changed)}, {"moved", cli_count(report->moved)},
                   {"unchanged", cli_count(report->unchanged)},
                   {"failed", cli_count(report->failed)}, {"removed", cli_count(report->removed)},
                   {"missing_folders", cli_count(report->missing_folders)},
                   {"new_faces", cli_count(report->faces)}, {"tags", cli_count(report->tags)},
                   {"photos", cli_count(summary->photos)}, {"videos", cli_count(summary->videos)},
                   {"faces", cli_count(summary->confirmed + summary->suggested + summary->unnamed)},
                   {"people", cli_count(summary->people)}, {"groups", cli_count(summary->groups)},
                   {"confirmed", cli_count(summary->confirmed)},
                   {"suggested", cli_count(summary->suggested)},
                   {"unnamed", cli_count(summary->unnamed)},
                   {"network", cli_string(summary->network)}, {"seconds", cli_real(seconds, 1)},
                   {"grouping_seconds", cli_real(report->grouping_seconds, 1)});
}

static void say_outcome(const neocog_album_scan_report *report, const neocog_album_summary *summary,
                        double seconds)
{
    const struct {
        size_t count;
        const char *what;
    } kinds[] = {{report->added, "new"},
                 {report->changed, "changed"},
                 {report->moved, "moved or copied"},
                 {report->unchanged, "unchanged"},
                 {report->failed, "failed"},
                 {report->removed, "gone"}};
    char parts[256] = "";
    size_t length = 0;
    for (size_t i = 0; i < CLI_COUNT(kinds); i++) {
        if (kinds[i].count > 0) {
            length += (size_t)snprintf(parts + length, sizeof parts - length, "%s %zu %s",
                                       length ? "," : ":", kinds[i].count, kinds[i].what);
        }
    }
    cli_say("Scanned %zu file%s in %.1f s%s.", report->files, cli_plural(report->files), seconds,
            parts);
    if (report->tags > 0) {
        cli_say("Took %zu name%s from their tags.", report->tags, cli_plural(report->tags));
    }
    size_t faces = summary->confirmed + summary->suggested + summary->unnamed;
    cli_say("The album has %zu face%s: %zu confirmed, of %zu %s; %zu suggested; %zu unnamed.",
            faces, cli_plural(faces), summary->confirmed, summary->people,
            summary->people == 1 ? "person" : "people", summary->suggested, summary->unnamed);
    if (summary->groups > 0) {
        cli_say("%zu group%s for a name.", summary->groups,
                summary->groups == 1 ? " waits" : "s wait");
    }
    if (summary->failed_files > 0) {
        cli_say("%zu file%s could not be read, and will be tried again once changed, or with "
                "--retry%s:",
                summary->failed_files, cli_plural(summary->failed_files),
                summary->failed_files > FAILURES_FOR_PEOPLE ? " (--format json lists all)" : "");
    }
}

static int report_scan(cli_session *session, neocog_album *album,
                       const neocog_album_scan_report *report, double seconds)
{
    neocog_album_summary summary = NEOCOG_INIT(neocog_album_summary);
    if (!cli_ok(session, neocog_album_summarize(session->context, album, &summary))) {
        return CLI_FAILED;
    }
    (cli_format() == CLI_TABLE ? say_outcome : put_fields)(report, &summary, seconds);
    if (!cli_ok(session, list_failures(session, album))) {
        return CLI_FAILED;
    }
    cli_gap();
    if (summary.photos + summary.videos == 0) {
        cli_say_next(session, "To add photos", "scan", "FOLDER");
    } else {
        cli_say_next(session, "To name people in your browser", "serve", "");
        cli_say_next(session, "To list them here", "people", "");
    }
    return report->failed + report->missing_folders > 0 ? CLI_PARTLY_DONE : CLI_DONE;
}

static int scan(cli_session *session, neocog_album *album)
{
    double began = cli_seconds();
    int at = 0;
    for (const char *folder; (folder = cli_next_text(session, "drop", &at));) {
        if (!cli_ok(session, neocog_album_drop_folder(session->context, album, folder))) {
            return CLI_FAILED;
        }
    }
    neocog_read_options read = cli_read_options(session);
    neocog_album_scan_options options = {.size = sizeof options,
                                         .network = cli_text(session, "network"),
                                         .read = &read,
                                         .retry = cli_has(session, "retry")};
    if (session->team && !(options.team = session->team->album())) {
        return CLI_FAILED;
    }
    neocog_album_scan_report report = NEOCOG_INIT(neocog_album_scan_report);
    neocog_status status = neocog_album_scan(session->context, album, session->operands + 1,
                                             (size_t)session->operand_count - 1, &options, &report);
    return cli_ok(session, status) ? report_scan(session, album, &report, cli_seconds() - began)
                                   : CLI_FAILED;
}

static int run(cli_session *session)
{
    if (!cli_leads(session)) {
        const neocog_album_team *team = session->team->album();
        return team && cli_ok(session, neocog_album_assist(session->context, team)) ? CLI_DONE
                                                                                    : CLI_FAILED;
    }
    /* A slip in a folder's name must not leave an empty album behind. */
    bool is_new = access(session->operands[0], F_OK) != 0;
    for (int i = 1; is_new && i < session->operand_count; i++) {
        if (access(session->operands[i], F_OK) != 0) {
            return cli_error("%s: %s; name a folder of photos", session->operands[i],
                             strerror(errno));
        }
    }
    return cli_with_album(session, session->operand_count > 1, scan);
}

static const cli_option options[] = {
    {"network", CLI_TEXT, "resnet29|sface|FILE",
     .help = "resnet29 (the default), sface or a description's file; a change keeps every answer"},
    {"retry", CLI_FLAG, NULL, .help = "try the files that failed again"},
    {"drop", CLI_TEXT, "FOLDER", "stop scanning this folder, and take its files out",
     .repeats = true},
    {0}};

const cli_command cli_album_scan = {
    .name = "album scan",
    .operands = "ALBUM [FOLDER...]",
    .least_operands = 1,
    .most_operands = CLI_MANY,
    .summary = "Make or update an album: find the faces, group them, suggest names",
    .details = "It reads only new and changed photos and videos, and takes names from their tags. "
               "The album remembers its folders, so a later scan needs none. A scan that is "
               "interrupted goes on where it stopped.\n\nIt needs two pretrained models: neocog "
               "fetch yunet resnet29",
    .example = "neocog album scan family.album ~/Pictures",
    .options = {options, cli_face_options, cli_backend_options},
    .run = run,
    .shared = true,
};
