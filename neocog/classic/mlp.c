/* A perceptron that classifies a table's rows, or predicts numbers for them. Besides a perceptron's
 * arrays it saves "targets", their headings, and if it classifies "classes", their names. */
#include "neocog/classic/classes.h"
#include "neocog/classic/perceptron.h"

enum { MAX_PLOTTED_CLASSES = 256, SPARE_CLASSES = 1000, LISTED_INPUTS = 8 };

/* Without being told, it classifies text, whole numbers that the outputs have room for, and two
 * values for one output. Leaves no classes to regress. */
static neocog_status settle_task(const neocog_table *table, const ncg_selection *targets,
                                 neocog_mlp_task task, const ncg_topology *topology,
                                 ncg_arena *arena, ncg_classes *classes, ncg_error *error)
{
    int outputs = topology->net.layers[topology->net.output].size;
    int column = targets->places[0];
    *classes = (ncg_classes){.numbers = true};
    if (task != NEOCOG_MLP_REGRESS && targets->count == 1) {
        NCG_TRY(ncg_find_classes(table, column, outputs + SPARE_CLASSES, arena, classes, error));
    }
    bool must_classify = task == NEOCOG_MLP_CLASSIFY || !classes->numbers;
    int room = NCG_MAX(outputs, 2);
    if (classes->count >= 2 && classes->count <= room &&
        (must_classify || classes->whole || outputs > 1)) {
        return NEOCOG_OK;
    }
    if (!must_classify && targets->count == outputs) {
        classes->count = 0;
        return NEOCOG_OK;
    }
    if (task == NEOCOG_MLP_REGRESS || targets->count > 1) {
        return ncg_fail(error, NEOCOG_ERROR_DATA,
                        "%s: the topology has %d outputs, for %d targets; regress with an output "
                        "for each, or classify by one column",
                        topology->source, outputs, targets->count);
    }
    if (classes->count == 1) {
        return ncg_fail_cell(error, table, 0, column,
                             "every row has this one class; choose another target");
    }
    const char *otherwise = must_classify ? "" : ", or just one to predict the number";
    if (classes->count == 0) {
        return ncg_fail(error, NEOCOG_ERROR_DATA,
                        "%s: column %d has over %d values; give the topology an output for each%s",
                        table->name, column + 1, outputs + SPARE_CLASSES, otherwise);
    }
    return ncg_fail_cell(error, table, classes->rarest_row, column,
                         "\"%.60s\" is the rarest of %d classes, and the topology has room for %d; "
                         "correct it, or give an output to each class%s",
                         classes->names[(int)classes->of_rows[classes->rarest_row]], classes->count,
                         room, otherwise);
}

static neocog_status refuse_inputs(const neocog_table *table, const neocog_classic *network,
                                   const ncg_topology *topology, ncg_error *error)
{
    size_t count;
    const char *const *headings = ncg_classic_texts(network, "headings", &count);
    ncg_set_error(error, "%s: the topology has %d inputs, but %s has %zu columns to learn from",
                  topology->source, topology->net.layers[0].size, table->name, count);
    for (size_t i = 0; table->has_header && i < NCG_MIN(count, (size_t)LISTED_INPUTS + 1); i++) {
        ncg_set_error(error, "%s%s %.60s", error->text, i == 0 ? ":" : ",",
                      i == LISTED_INPUTS ? "..."
                      : *headings[i]     ? headings[i]
                                         : "(no heading)");
    }
    return ncg_fail(error, NEOCOG_ERROR_DATA,
                    "%s; change the first layer's size, or choose with --columns", error->text);
}

static int best_class(const float *scores, int outputs, int classes)
{
    int best = 0;
    for (int i = 1; i < classes; i++) {
        best = ncg_mlp_score(scores, outputs, i) > ncg_mlp_score(scores, outputs, best) ? i : best;
    }
    return best;
}

/* "tested" is the confusion matrix, with a row for each true class. */
static void test_classes(ncg_float_rows outputs, const float *truth, int classes,
                         neocog_classic *network)
{
    size_t side = (size_t)classes;
    float *counts = classes > MAX_PLOTTED_CLASSES
                        ? NULL
                        : ncg_classic_add(network, "tested", side, side, NCG_NOT_SAVED);
    size_t right = 0;
    for (size_t row = 0; row < outputs.rows; row++) {
        int best = best_class(outputs.values + row * outputs.columns, outputs.columns, classes);
        right += best == (int)truth[row];
        if (counts) {
            counts[(size_t)truth[row] * side + best]++;
        }
    }
    ncg_classic_add_figure(network, "accuracy", (double)right / (double)outputs.rows);
}

/* "tested" is a row of true values and a row of predictions. */
static void test_numbers(ncg_float_rows outputs, const float *truth, neocog_classic *network)
{
    size_t count = outputs.rows * outputs.columns;
    float *pairs = ncg_classic_add(network, "tested", 2, count, NCG_NOT_SAVED);
    double sum = 0;
    for (size_t i = 0; pairs && i < count; i++) {
        pairs[i] = truth[i];
        pairs[count + i] = outputs.values[i];
        sum += fabs((double)outputs.values[i] - truth[i]);
    }
    ncg_classic_add_figure(network, "mae", sum / (double)count);
}

static void warn_if_sorted(neocog_context *context, const neocog_table *table,
                           const ncg_classes *classes)
{
    size_t runs = 1;
    for (size_t row = 1; row < table->rows; row++) {
        runs += classes->of_rows[row] != classes->of_rows[row - 1];
    }
    if (runs == (size_t)classes->count) {
        ncg_warn(
            context,
            "%s: the rows are sorted by class, so the last ones are no fair test; shuffle them",
            table->name);
    }
}

static neocog_status read_examples(neocog_context *context, const neocog_table *table,
                                   const neocog_mlp_options *options, const ncg_topology *topology,
                                   ncg_arena *arena, neocog_classic *network,
                                   ncg_examples *examples)
{
    ncg_error *error = &context->error;
    const neocog_table *of_targets = options->targets ? options->targets : table;
    if ((!options->target && !options->targets) || of_targets->rows != table->rows) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT, "a perceptron needs a target for each row");
    }
    ncg_selection targets;
    NCG_TRY(ncg_table_select(context, of_targets, options->target, NULL, arena, &targets));
    if (options->target && !of_targets->has_header && targets.count == 1 &&
        targets.places[0] == of_targets->columns - 2) {
        ncg_note(context, "%s: columns count from 1, so the target is the last but one",
                 of_targets->name);
    }
    NCG_TRY(ncg_classic_take_inputs(context, network, table, options->columns,
                                    options->targets ? NULL : &targets, arena, &examples->inputs));
    if (examples->inputs.columns != topology->net.layers[0].size) {
        return refuse_inputs(table, network, topology, error);
    }
    ncg_classes classes;
    NCG_TRY(settle_task(of_targets, &targets, options->task, topology, arena, &classes, error));
    const char **headings = NCG_TAKE(arena, const char *, targets.count);
    for (int i = 0; headings && i < targets.count; i++) {
        headings[i] = of_targets->column[targets.places[i]].heading;
    }
    ncg_classic_add_texts(network, "targets", headings, headings ? (size_t)targets.count : 0);
    ncg_float_rows numbers = {.values = classes.of_rows};
    if (classes.count == 0) {
        NCG_TRY(ncg_table_floats(context, of_targets, &targets, arena, &numbers));
    } else {
        ncg_classic_add_texts(network, "classes", classes.names, (size_t)classes.count);
    }
    int outputs = topology->net.layers[topology->net.output].size;
    if (classes.count > 0 && classes.count < outputs) {
        ncg_warn(context,
                 "%s: the target, column %d of %d, has only %d classes for %d outputs; check it",
                 of_targets->name, targets.places[0] + 1, of_targets->columns, classes.count,
                 outputs);
    }
    if (classes.count > 0 && options->test > 0) {
        warn_if_sorted(context, table, &classes);
    }
    examples->targets = numbers.values;
    examples->classes = classes.count;
    return NEOCOG_OK;
}

static neocog_status learn(neocog_context *context, const neocog_table *table,
                           const neocog_mlp_options *given, ncg_arena *arena,
                           neocog_classic *network)
{
    neocog_mlp_options options;
    ncg_topology *topology;
    NCG_TRY(ncg_perceptron_options(context, given, arena, &options, &topology));
    ncg_examples examples = {.source = table->name};
    NCG_TRY(read_examples(context, table, &options, topology, arena, network, &examples));
    ncg_float_rows all = examples.inputs;
    size_t tested = NCG_MIN((size_t)lrint(fmax(options.test, 0) * (double)all.rows), all.rows - 1);
    examples.inputs.rows -= tested;
    NCG_TRY(ncg_perceptron_learn(context, &options, topology, &examples, arena, network));
    ncg_classic_add_figure(network, "tested_rows", (double)tested);
    if (options.test < 0) {
        return NEOCOG_OK;
    }

    const char *learned_on = context->backend_used;
    size_t first = tested > 0 ? examples.inputs.rows : 0;
    ncg_float_rows outputs;
    NCG_TRY(ncg_perceptron_run(context, network, all, first, arena, &outputs));
    context->backend_used = learned_on;
    if (examples.classes > 0) {
        test_classes(outputs, examples.targets + first, examples.classes, network);
    } else {
        test_numbers(outputs, examples.targets + first * outputs.columns, network);
    }
    return NEOCOG_OK;
}

neocog_status neocog_mlp_learn(neocog_context *context, const neocog_table *table,
                               const neocog_mlp_options *options, neocog_classic **network)
{
    NCG_TRY(ncg_classic_begin(context, &ncg_mlp_kind, network));
    ncg_arena arena = {0};
    neocog_status status = learn(context, table, options, &arena, *network);
    ncg_arena_release(&arena);
    return ncg_classic_end(context, status, network);
}

static bool check(const neocog_classic *network)
{
    size_t classes;
    size_t targets;
    ncg_classic_texts(network, "classes", &classes);
    ncg_classic_texts(network, "targets", &targets);
    ncg_arena arena = {0};
    const ncg_topology *topology = ncg_perceptron_topology(network, &arena);
    size_t outputs = topology ? (size_t)topology->net.layers[topology->net.output].size : 0;
    bool fits = topology && ncg_classic_input_count(network) == topology->net.layers[0].size &&
                (classes > 0 ? targets == 1 && classes >= 2 && classes <= NCG_MAX(outputs, 2U)
                             : targets == outputs);
    ncg_arena_release(&arena);
    return fits;
}

static void name_answers(const neocog_classic *network, neocog_table *answers)
{
    size_t count;
    size_t targets;
    const char *const *classes = ncg_classic_texts(network, "classes", &count);
    const char *const *headings = ncg_classic_texts(network, "targets", &targets);
    const char **names = NCG_TAKE(&answers->arena, const char *, count);
    for (size_t i = 0; names && i < (size_t)answers->columns; i++) {
        ncg_buffer heading = {0};
        if (count > 0 && i > 0) {
            ncg_buffer_printf(&heading, "p(%s)", classes[i - 1]);
            names[i - 1] = ncg_arena_string(&answers->arena, classes[i - 1]);
        } else if (targets == 1) {
            ncg_buffer_printf(&heading, "prediction");
        } else if (*headings[i]) {
            ncg_buffer_printf(&heading, "%s", headings[i]);
        } else {
            ncg_buffer_printf(&heading, "prediction_%zu", i + 1);
        }
        answers->arena.failed |= heading.failed;
        answers->column[i].heading =
            ncg_arena_copy(&answers->arena, heading.data, heading.failed ? 0 : heading.size + 1, 1);
        ncg_buffer_release(&heading);
    }
    answers->column[0].names = count > 0 ? names : NULL;
}

static neocog_status apply(neocog_context *context, const neocog_classic *network,
                           const neocog_table *table, ncg_arena *arena, neocog_table **answers)
{
    ncg_float_rows inputs;
    ncg_float_rows outputs;
    NCG_TRY(ncg_classic_read_inputs(context, network, table, arena, &inputs));
    NCG_TRY(ncg_perceptron_run(context, network, inputs, 0, arena, &outputs));
    size_t count;
    ncg_classic_texts(network, "classes", &count);
    int classes = (int)count;
    double *answer;
    NCG_TRY(ncg_table_new(context, outputs.rows, classes > 0 ? classes + 1 : outputs.columns,
                          &answer, answers));
    name_answers(network, *answers);
    for (size_t row = 0; row < outputs.rows; row++) {
        const float *y = outputs.values + row * outputs.columns;
        for (int i = 0; classes == 0 && i < outputs.columns; i++) {
            *answer++ = y[i];
        }
        if (classes > 0) {
            *answer++ = best_class(y, outputs.columns, classes);
            float log_sum = ncg_mlp_log_sum(y, outputs.columns, classes);
            for (int i = 0; i < classes; i++) {
                *answer++ = expf(ncg_mlp_score(y, outputs.columns, i) - log_sum);
            }
        }
    }
    return NEOCOG_OK;
}

const ncg_classic_kind ncg_mlp_kind = {"mlp", check, apply, ncg_mlp_plot};
