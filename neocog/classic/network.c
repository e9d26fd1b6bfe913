#include "neocog/classic/network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const ncg_classic_kind *const kinds[] = {
    &ncg_mlp_kind,
    &ncg_forecast_kind,
    &ncg_som_kind,
    &ncg_art_kind,
    &ncg_hopfield_kind,
};
/* clang-format on */

const ncg_classic_kind *ncg_classic_kind_named(const char *name)
{
    for (size_t i = 0; i < NCG_COUNT(kinds); i++) {
        if (strcmp(kinds[i]->name, name) == 0) {
            return kinds[i];
        }
    }
    return NULL;
}

neocog_status ncg_classic_begin(neocog_context *context, const ncg_classic_kind *kind,
                                neocog_classic **network)
{
    *network = calloc(1, sizeof **network);
    if (!*network) {
        return ncg_fail_memory(&context->error);
    }
    (*network)->kind = kind;
    return NEOCOG_OK;
}

neocog_status ncg_classic_end(neocog_context *context, neocog_status status,
                              neocog_classic **network)
{
    if (status == NEOCOG_OK && (*network)->arena.failed) {
        status = ncg_fail_memory(&context->error);
    }
    if (status != NEOCOG_OK) {
        neocog_classic_free(*network);
        *network = NULL;
    }
    return status;
}

static neocog_status report_learning(void *context, size_t done, size_t total)
{
    return ncg_progress(context, "learning", done, total);
}

static neocog_status report_recall(void *context, size_t done, size_t total)
{
    return ncg_progress(context, "recalling", done, total);
}

ncg_classic_progress ncg_classic_progress_of(neocog_context *context, bool learning)
{
    return (ncg_classic_progress){learning ? report_learning : report_recall, context};
}

void neocog_classic_free(neocog_classic *network)
{
    if (network) {
        ncg_arena_release(&network->arena);
        free(network);
    }
}

const char *neocog_classic_kind(const neocog_classic *network)
{
    return network->kind->name;
}

static void append(neocog_classic *network, ncg_classic_entry entry)
{
    entry.name = ncg_arena_string(&network->arena, entry.name);
    ncg_classic_entry *copy = ncg_arena_copy(&network->arena, &entry, 1, sizeof entry);
    ncg_classic_entry **end = &network->entries;
    while (*end) {
        end = &(*end)->next;
    }
    *end = network->arena.failed ? NULL : copy;
}

float *ncg_classic_add(neocog_classic *network, const char *name, size_t rows, size_t columns,
                       ncg_keeping keeping)
{
    float *values = ncg_arena_take(&network->arena, rows, columns * sizeof *values);
    append(
        network,
        (ncg_classic_entry){
            .name = name, .keeping = keeping, .rows = rows, .columns = columns, .values = values});
    return network->arena.failed ? NULL : values;
}

void ncg_classic_add_copy(neocog_classic *network, const char *name, const float *values,
                          size_t rows, size_t columns, ncg_keeping keeping)
{
    float *copy = ncg_classic_add(network, name, rows, columns, keeping);
    if (copy && rows * columns > 0) {
        memcpy(copy, values, rows * columns * sizeof *copy);
    }
}

void ncg_classic_add_texts(neocog_classic *network, const char *name, const char *const *texts,
                           size_t count)
{
    const char **copies = NCG_TAKE(&network->arena, const char *, count);
    for (size_t i = 0; copies && i < count; i++) {
        copies[i] = ncg_arena_string(&network->arena, texts[i]);
    }
    append(network, (ncg_classic_entry){.name = name, .rows = count, .texts = copies});
}

void ncg_classic_add_figure(neocog_classic *network, const char *name, double figure)
{
    append(network, (ncg_classic_entry){.name = name, .keeping = NCG_NOT_SAVED, .figure = figure});
}

typedef enum { VALUES, TEXTS, FIGURE } entry_kind;

static const ncg_classic_entry *find(const neocog_classic *network, const char *name,
                                     entry_kind wanted)
{
    static const ncg_classic_entry none = {.figure = NAN};
    for (const ncg_classic_entry *entry = network->entries; entry; entry = entry->next) {
        entry_kind kind = entry->values ? VALUES : entry->texts ? TEXTS : FIGURE;
        if (kind == wanted && strcmp(entry->name, name) == 0) {
            return entry;
        }
    }
    return &none;
}

double neocog_classic_figure(const neocog_classic *network, const char *name)
{
    return find(network, name, FIGURE)->figure;
}

const float *neocog_classic_array(const neocog_classic *network, const char *name, size_t *rows,
                                  size_t *columns)
{
    const ncg_classic_entry *entry = find(network, name, VALUES);
    if (rows) {
        *rows = entry->rows;
    }
    if (columns) {
        *columns = entry->columns;
    }
    return entry->values;
}

const float *ncg_classic_shaped(const neocog_classic *network, const char *name, size_t rows,
                                size_t columns)
{
    const ncg_classic_entry *entry = find(network, name, VALUES);
    return entry->rows == rows && entry->columns == columns ? entry->values : NULL;
}

const char *const *ncg_classic_texts(const neocog_classic *network, const char *name, size_t *count)
{
    const ncg_classic_entry *entry = find(network, name, TEXTS);
    *count = entry->rows;
    return entry->texts;
}

neocog_status neocog_classic_apply(neocog_context *context, const neocog_classic *network,
                                   const neocog_table *table, neocog_table **answers)
{
    *answers = NULL;
    if (!network->kind->apply) {
        return ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "a network of the kind %s takes no table", network->kind->name);
    }
    ncg_arena arena = {0};
    neocog_status status = network->kind->apply(context, network, table, &arena, answers);
    ncg_arena_release(&arena);
    if (status == NEOCOG_OK && (*answers)->arena.failed) {
        status = ncg_fail_memory(&context->error);
    }
    if (status != NEOCOG_OK) {
        neocog_table_free(*answers);
        *answers = NULL;
    }
    return status;
}

neocog_status neocog_classic_plot(neocog_context *context, const neocog_classic *network,
                                  const char *path)
{
    return network->kind->plot
               ? network->kind->plot(context, network, path)
               : ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                          "a network of the kind %s has no plot", network->kind->name);
}
