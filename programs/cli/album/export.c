#include "programs/cli/album/album.h"
#include "programs/cli/files.h"

/* For programs, a record of one export; for people, a line. */
static int report_export(const char *kind, const char *output, const char *things,
                         const neocog_album_export_report *report)
{
    if (cli_format() != CLI_TABLE) {
        cli_put_record(CLI_FIELDS(
            {"export", cli_string(kind)}, {"output", cli_path(output)},
            {"written", cli_count(report->written)}, {"unchanged", cli_count(report->unchanged)},
            {"removed", cli_count(report->removed)}, {"failed", cli_count(report->failed)}));
    }
    if (things) {
        cli_say("%s%s: %zu written, %zu unchanged, %zu removed, %zu failed.", things,
                output ? output : "", report->written, report->unchanged, report->removed,
                report->failed);
    }
    return report->failed > 0 ? CLI_PARTLY_DONE : CLI_DONE;
}

static int export_xmp(cli_session *session, neocog_album *album,
                      const neocog_album_export_options *options)
{
    neocog_album_export_report report = NEOCOG_INIT(neocog_album_export_report);
    return cli_ok(session, neocog_album_export_xmp(session->context, album, options, &report))
               ? report_export("xmp", NULL, "Sidecars beside the photos", &report)
               : CLI_FAILED;
}

static int export_links(cli_session *session, neocog_album *album,
                        const neocog_album_export_options *options)
{
    const char *folder = cli_text(session, "sort");
    neocog_album_export_report report = NEOCOG_INIT(neocog_album_export_report);
    return cli_ok(session,
                  neocog_album_export_sorted(session->context, album, folder, options, &report))
               ? report_export("sort", folder, "Links in ", &report)
               : CLI_FAILED;
}

static int export_model(cli_session *session, neocog_album *album,
                        const neocog_album_export_options *options)
{
    const char *path = cli_text(session, "output");
    if (!cli_check_model_output(session, path) ||
        !cli_ok(session,
                neocog_album_export_model(session->context, album, options, &session->model)) ||
        !cli_save_model(session, session->model, path)) {
        return CLI_FAILED;
    }
    int people = neocog_model_people(session->model);
    cli_say("Wrote a model of %d %s. To use it: neocog recognize %s PHOTO", people,
            people == 1 ? "person" : "people", path);
    return report_export("model", path, NULL, &(neocog_album_export_report){.written = 1});
}

static const struct {
    const char *option;
    int (*run)(cli_session *, neocog_album *, const neocog_album_export_options *);
} exports[] = {{"output", export_model}, {"sort", export_links}, {"xmp", export_xmp}};

static int export_all(cli_session *session, neocog_album *album)
{
    neocog_album_export_options options = {.size = sizeof options,
                                           .suggested = cli_has(session, "suggested")};
    int worst = CLI_DONE;
    for (size_t i = 0; i < CLI_COUNT(exports) && worst != CLI_FAILED; i++) {
        int code = cli_has(session, exports[i].option) ? exports[i].run(session, album, &options)
                                                       : CLI_DONE;
        worst = code > worst ? code : worst;
    }
    return worst;
}

static int run(cli_session *session)
{
    if (!cli_has(session, "xmp") && !cli_has(session, "sort") && !cli_has(session, "output")) {
        return cli_misuse(session, "album export needs --xmp, --sort DIR or -o MODEL, as in: %s",
                          session->command->example);
    }
    return cli_with_album(session, false, export_all);
}

static const cli_option options[] = {
    {"xmp", CLI_FLAG, NULL,
     .help = "write the names into a sidecar beside each photo, and keep all else that is in it"},
    {"sort", CLI_TEXT, "DIR", .help = "keep a folder of links to each person's photos under DIR"},
    {"output", CLI_TEXT, "MODEL", "write a model for recognize", .letter = 'o'},
    {"suggested", CLI_FLAG, NULL, .help = "suggested names too, and not only the confirmed"},
    {0}};

const cli_command cli_album_export = {
    .name = "album export",
    .operands = "ALBUM",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Write the names out: sidecars, folders of links, or a model",
    .details = "Sidecars hold MWG face regions and IPTC's PersonInImage, which photo managers "
               "read. Run it again after more answers, and it changes only what differs.",
    .example = "neocog album export family.album --xmp",
    .options = {options, cli_backend_options},
    .run = run,
};
