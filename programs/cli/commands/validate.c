#include <math.h>
#include <stdlib.h>

#include "programs/cli/output.h"
#include "programs/cli/training.h"

enum { DEFAULT_REPEATS = 20, MAX_REPEATS = 1000 };

typedef struct {
    size_t people, trained;
    neocog_tally tally;
} outcome;

typedef struct {
    cli_session *session;
    const cli_training *training;
    neocog_split_options split;
    size_t repeats;
    outcome *outcomes;
} validation;

static bool try_split(const validation *work, const neocog_faces *train, const neocog_faces *test,
                      outcome *result)
{
    const cli_session *session = work->session;
    neocog_train_options options = work->training->options;
    options.seed = work->split.seed;
    neocog_model *model = NULL;
    neocog_evaluation *evaluation = NULL;
    bool done =
        cli_ok(session, neocog_train(session->context, train, &options, &model)) &&
        cli_ok(session, neocog_evaluation_new(session->context, model, NULL, &evaluation)) &&
        cli_ok(session, neocog_evaluation_add_faces(session->context, evaluation, test));
    if (done) {
        *result = (outcome){(size_t)neocog_faces_people(train), neocog_faces_count(train),
                            *neocog_evaluation_total(evaluation)};
    }
    neocog_evaluation_free(evaluation);
    neocog_model_free(model);
    return done;
}

static bool try_all(validation *work)
{
    const cli_session *session = work->session;
    neocog_on_progress(session->context, NULL, NULL);
    bool done = true;
    for (size_t repeat = 0; done && repeat < work->repeats; repeat++, work->split.seed++) {
        cli_on_progress(NULL, "validating", repeat, work->repeats);
        neocog_faces *train = NULL;
        neocog_faces *test = NULL;
        done = cli_ok(session, neocog_faces_split(session->context, work->training->faces,
                                                  &work->split, &train, &test)) &&
               try_split(work, train, test, &work->outcomes[repeat]);
        neocog_faces_free(train);
        neocog_faces_free(test);
        /* Each repeat would give much the same warnings as the first. */
        neocog_on_notice(session->context, NULL, NULL);
    }
    cli_on_progress(NULL, "validating", work->repeats, work->repeats);
    return done;
}

static double share(size_t part, size_t whole)
{
    return whole > 0 ? (double)part / (double)whole : NAN;
}

typedef struct {
    double rank1, spread, lowest, highest, named, false_accepts;
} summary;

static summary summarise(const validation *work)
{
    summary all = {.lowest = 1};
    double repeats = (double)work->repeats;
    double squares = 0;
    for (size_t i = 0; i < work->repeats; i++) {
        const neocog_tally *tally = &work->outcomes[i].tally;
        double rank1 = share(tally->first, tally->pictures);
        all.rank1 += rank1 / repeats;
        squares += rank1 * rank1;
        all.lowest = fmin(all.lowest, rank1);
        all.highest = fmax(all.highest, rank1);
        all.named += share(tally->named, tally->pictures) / repeats;
        all.false_accepts += share(tally->accepted, tally->strangers) / repeats;
    }
    all.spread = sqrt(fmax(squares - repeats * all.rank1 * all.rank1, 0) / fmax(repeats - 1, 1));
    return all;
}

static void put_results(const validation *work)
{
    summary all = summarise(work);
    if (cli_format() != CLI_TABLE) {
        CLI_PUT_FIELDS(
            {"repeats", cli_count(work->repeats)}, {"people", cli_count(work->outcomes[0].people)},
            {"shots", cli_count((size_t)work->split.shots)}, {"mean", cli_share(all.rank1)},
            {"spread", cli_share(all.spread)}, {"lowest", cli_share(all.lowest)},
            {"highest", cli_share(all.highest)}, {"rank1", cli_share(all.rank1)},
            {"named", cli_share(all.named)}, {"false_accepts", cli_share(all.false_accepts)});
    }
    if (cli_format() == CLI_CSV) {
        return;
    }
    cli_begin_table("splits");
    for (size_t i = 0; i < work->repeats; i++) {
        const outcome *one = &work->outcomes[i];
        CLI_PUT_ROW({"split", cli_count(i + 1)}, {"trained_on", cli_count(one->trained)},
                    {"pictures", cli_count(one->tally.pictures)},
                    {"rank1", cli_ratio(one->tally.first, one->tally.pictures)},
                    {"named", cli_ratio(one->tally.named, one->tally.pictures)},
                    {"strangers", cli_count(one->tally.strangers)},
                    {"false_accepts", cli_ratio(one->tally.accepted, one->tally.strangers)});
    }
    cli_end_table();
    cli_gap();
    cli_say("Recognition rate  %.1f%% ± %.1f (mean and standard deviation of %zu split%s; from "
            "%.1f%% to %.1f%%)",
            100 * all.rank1, 100 * all.spread, work->repeats, cli_plural(work->repeats),
            100 * all.lowest, 100 * all.highest);
    cli_say("Named             %.1f%%", 100 * all.named);
    if (!isnan(all.false_accepts)) {
        cli_say("False accepts     %.1f%% of the other people's pictures", 100 * all.false_accepts);
    }
}

static int run(cli_session *session)
{
    cli_training training = {0};
    validation work = {.session = session,
                       .training = &training,
                       .split = NEOCOG_INIT(neocog_split_options),
                       .repeats = cli_integer(session, "repeats", DEFAULT_REPEATS)};
    work.split.shots = (int)cli_integer(session, "shots", 0);
    work.split.people = (int)cli_integer(session, "people", 0);
    work.split.seed = cli_integer(session, "seed", 0);
    work.outcomes = calloc(work.repeats, sizeof *work.outcomes);
    int code =
        work.outcomes
            ? CLI_FAILED
            : cli_error(
                  "out of memory: the results of %zu splits are too large; give fewer --repeats",
                  work.repeats);
    if (work.outcomes && cli_training_read(session, session->operands[0], &training) &&
        try_all(&work)) {
        put_results(&work);
        code = cli_training_code(&training);
    }
    cli_training_release(&training);
    free(work.outcomes);
    return code;
}

static const cli_option options[] = {
    {"shots", CLI_INTEGER, "N", "pictures of each person to train on; the others are the test",
     .least = 1, .most = 1e6, .required = true},
    {"people", CLI_INTEGER, "P", "draw this many people for each split; the others are strangers",
     .least = 1, .most = 1e6},
    {"repeats", CLI_INTEGER, "R", "how many splits to try (default: 20)", .least = 1,
     .most = MAX_REPEATS},
    {0}};

const cli_command cli_validate = {
    .name = "validate",
    .operands = "DATA",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Estimate the recognition rate by training and testing on random splits",
    .details = "DATA is as for train. Each split has a seed of its own, counted on from --seed. No "
               "model is kept.",
    .example = "neocog validate photos/ --shots 5 --repeats 5",
    .options = {options, cli_training_options, cli_label_options, cli_column_options,
                cli_face_options, cli_backend_options},
    .run = run,
};
