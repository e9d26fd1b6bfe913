#include <limits.h>

#include "programs/cli/files.h"
#include "programs/cli/output.h"
#include "programs/cli/scan.h"

enum { WORST_CONFUSIONS = 10 };

typedef struct {
    const cli_session *session;
    cli_scan *scan;
    neocog_evaluation *evaluation;
} trial;

static bool report(void *user, const neocog_result *result)
{
    trial *work = user;
    if (!result->label && !result->error) {
        work->scan->failures++;
        cli_error("%s: nothing says who this is; use a folder for each person or a list of "
                  "path;person, or check --label",
                  result->file);
    }
    const cli_session *session = work->session;
    work->scan->broken =
        !cli_ok(session, neocog_evaluation_add(session->context, work->evaluation, result));
    return true;
}

static void put_tally(cli_value person, const neocog_tally *tally)
{
    const cli_field fields[] = {{"person", person},
                                {"pictures", cli_count(tally->pictures)},
                                {"rank1", cli_ratio(tally->first, tally->pictures)},
                                {"named", cli_ratio(tally->named, tally->pictures)},
                                {"misnamed", cli_ratio(tally->misnamed, tally->pictures)},
                                {"strangers", cli_count(tally->strangers)},
                                {"false_accepts", cli_ratio(tally->accepted, tally->strangers)}};
    /* In CSV the total, which has no person, is a row of the same table. */
    cli_put_row(fields, CLI_COUNT(fields) - (cli_format() == CLI_CSV ? 0 : 2));
}

static void put_people(const neocog_model *model, const neocog_evaluation *evaluation)
{
    cli_begin_table("people");
    if (cli_format() == CLI_CSV) {
        put_tally(cli_null(), neocog_evaluation_total(evaluation));
    }
    for (int32_t person = 0; person < neocog_model_people(model); person++) {
        const neocog_tally *tally = neocog_evaluation_person(evaluation, person);
        if (tally->pictures > 0) {
            put_tally(cli_string(neocog_model_name(model, person)), tally);
        }
    }
    cli_end_table();
}

static void put_confusions(const neocog_model *model, neocog_evaluation *evaluation)
{
    neocog_confusion worst[WORST_CONFUSIONS];
    size_t count = neocog_evaluation_confusions(evaluation, worst, WORST_CONFUSIONS);
    if (count > 0) {
        cli_gap();
        cli_say("The worst confusions:");
    }
    cli_begin_table("confusions");
    for (size_t i = 0; i < count && i < WORST_CONFUSIONS; i++) {
        const char *person = neocog_model_name(model, worst[i].person);
        CLI_PUT_ROW(
            {"person", cli_string(person || cli_format() == CLI_JSON ? person : "(stranger)")},
            {"taken_for", cli_string(neocog_model_name(model, worst[i].taken_for))},
            {"pictures", cli_count(worst[i].pictures)},
            {"above_threshold", cli_count(worst[i].named)});
    }
    cli_end_table();
}

static void say_rate(const char *rate, size_t part, size_t whole, const char *meaning)
{
    if (whole > 0) {
        cli_say("%-17s %5.1f%%  %zu of %zu %s", rate, 100.0 * (double)part / (double)whole, part,
                whole, meaning);
    }
}

static void say_total(const neocog_tally *total, double threshold)
{
    char above[64];
    snprintf(above, sizeof above, "also exceed the threshold of %.3g", threshold);
    cli_gap();
    say_rate("Recognition rate", total->first, total->pictures, "have the right person first");
    say_rate("Named", total->named, total->pictures, above);
    say_rate("False accepts", total->accepted, total->strangers, "strangers' pictures got a name");
    if (total->faceless + total->failures > 0) {
        cli_say("Among the misses: %zu without a face, %zu failed.", total->faceless,
                total->failures);
    }
}

static void put_results(const trial *work)
{
    const neocog_model *model = work->session->model;
    const neocog_tally *total = neocog_evaluation_total(work->evaluation);
    double threshold = cli_number(work->session, "threshold", neocog_model_threshold(model));
    if (cli_format() == CLI_JSON) {
        CLI_PUT_FIELDS(
            {"pictures", cli_count(total->pictures)}, {"strangers", cli_count(total->strangers)},
            {"rank1", cli_ratio(total->first, total->pictures)},
            {"named", cli_ratio(total->named, total->pictures)},
            {"false_accepts", cli_ratio(total->accepted, total->strangers)},
            {"misnamed", cli_ratio(total->misnamed, total->pictures)},
            {"no_face", cli_count(total->faceless)}, {"failures", cli_count(total->failures)},
            {"threshold", cli_real(threshold, 3)});
    }
    put_people(model, work->evaluation);
    if (cli_format() != CLI_CSV) {
        put_confusions(model, work->evaluation);
    }
    say_total(total, threshold);
    cli_print_speed(stdout, work->scan);
}

static bool write_report(const trial *work, const char *path)
{
    const cli_session *session = work->session;
    char title[2 * PATH_MAX];
    snprintf(title, sizeof title, "%s on %s%s", session->operands[0], session->operands[1],
             session->operand_count > 2 ? " and more" : "");
    cli_hold_signals();
    neocog_status status =
        neocog_evaluation_report(session->context, work->evaluation, title, path);
    cli_release_signals();
    return cli_ok(session, status);
}

static int evaluate_all(cli_session *session, trial *work)
{
    if (!cli_scan_run(session, work->scan)) {
        return CLI_FAILED;
    }
    int code = cli_scan_code(work->scan);
    if (!cli_leads(session) || code == CLI_FAILED) {
        return code;
    }
    if (neocog_evaluation_total(work->evaluation)->pictures == 0) {
        cli_warning("%s: the model knows none of these people, so all count as strangers; "
                    "'neocog info %s' lists its names",
                    session->operands[1], session->operands[0]);
    }
    put_results(work);
    const char *path = cli_text(session, "report");
    return !path || write_report(work, path) ? code : CLI_FAILED;
}

static int run(cli_session *session)
{
    trial work = {.session = session};
    cli_scan scan = {.inputs = session->operands + 1,
                     .input_count = (size_t)session->operand_count - 1,
                     .options = NEOCOG_INIT(neocog_scan_options),
                     .report = report,
                     .user = &work};
    work.scan = &scan;
    if (cli_scan_has_stream(&scan)) {
        return cli_misuse(session,
                          "frames from - do not say who is in them; give a folder or a list");
    }
    const char *path = cli_leads(session) ? cli_text(session, "report") : NULL;
    if ((path && !cli_check_output(session, path, "html|htm")) ||
        !cli_load_model(session, session->operands[0])) {
        return CLI_FAILED;
    }
    neocog_read_options read = cli_read_options(session);
    read.labels = NEOCOG_LABELS_NEEDED;
    neocog_match_options match = cli_match_options(session);
    scan.model = session->model;
    scan.options.read = &read;
    scan.options.match = &match;
    neocog_evaluation_options options = NEOCOG_INIT(neocog_evaluation_options);
    options.match = &match;
    options.keep_mistakes = path != NULL;
    scan.reports_crops = cli_has(session, "report");
    neocog_status status =
        neocog_evaluation_new(session->context, session->model, &options, &work.evaluation);
    int code = cli_ok(session, status) ? evaluate_all(session, &work) : CLI_FAILED;
    neocog_evaluation_free(work.evaluation);
    return code;
}

static const cli_option options[] = {
    {"report", CLI_TEXT, "FILE.html",
     .help = "also write a page with the scores, the confusion matrix and the mistaken faces"},
    {0}};

const cli_command cli_evaluate = {
    .name = "evaluate",
    .operands = "MODEL DATA...",
    .least_operands = 2,
    .most_operands = CLI_MANY,
    .summary = "Measure the recognition rate on pictures of known people",
    .details = "DATA is as for train, and should hold other pictures than those trained on. People "
               "whom the model lacks count as strangers. A picture is judged by its largest face, "
               "and one that fails or shows no face is a miss.",
    .example = "neocog evaluate family.ncg holiday/ --report report.html",
    .options = {options, cli_threshold_options, cli_label_options, cli_column_options,
                cli_face_options, cli_backend_options},
    .run = run,
    .shared = true,
};
