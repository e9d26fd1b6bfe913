/* Finding again the columns that a network learned from. It saves their headings, and as "places"
 * their numbers from 0, followed by the number of columns that the table had. */
#include <string.h>

#include "neocog/classic/network.h"

void ncg_classic_note_inputs(neocog_classic *network, const neocog_table *table,
                             const ncg_selection *chosen)
{
    float *places = ncg_classic_add(network, "places", 1, (size_t)chosen->count + 1, NCG_SAVED);
    const char **headings = NCG_TAKE(&network->arena, const char *, chosen->count);
    if (places && headings) {
        for (int i = 0; i < chosen->count; i++) {
            places[i] = (float)chosen->places[i];
            headings[i] = table->column[chosen->places[i]].heading;
        }
        places[chosen->count] = (float)table->columns;
        ncg_classic_add_texts(network, "headings", headings, (size_t)chosen->count);
    }
}

neocog_status ncg_classic_take_inputs(neocog_context *context, neocog_classic *network,
                                      const neocog_table *table, const char *list,
                                      const ncg_selection *except, ncg_arena *arena,
                                      ncg_float_rows *inputs)
{
    ncg_selection chosen;
    NCG_TRY(ncg_table_select(context, table, list, except, arena, &chosen));
    ncg_classic_note_inputs(network, table, &chosen);
    return ncg_table_floats(context, table, &chosen, arena, inputs);
}

int ncg_classic_input_count(const neocog_classic *network)
{
    size_t count;
    ncg_classic_texts(network, "headings", &count);
    const float *places = ncg_classic_shaped(network, "places", 1, count + 1);
    bool sound = places && count <= NCG_MAX_TABLE_COLUMNS && places[count] <= NCG_MAX_TABLE_COLUMNS;
    for (size_t i = 0; sound && i < count; i++) {
        sound = places[i] >= 0 && places[i] < places[count];
    }
    return sound ? (int)count : 0;
}

/* A column that had no heading is where it was. */
static neocog_status find_by_heading(const neocog_table *table, const char *const *headings,
                                     const float *places, ncg_selection *chosen, ncg_error *error)
{
    for (int i = 0; i < chosen->count; i++) {
        int place = ncg_table_find(table, headings[i]);
        bool unmoved = (int)places[i] < table->columns &&
                       strcmp(table->column[(int)places[i]].heading, headings[i]) == 0;
        chosen->places[i] = unmoved ? (int)places[i] : place;
        if (chosen->places[i] < 0) {
            return ncg_fail(
                error, NEOCOG_ERROR_DATA,
                "%s: the network learned from a column \"%.60s\", and %s so headed here; "
                "correct the header",
                table->name, headings[i], place == -1 ? "none is" : "several are");
        }
    }
    return NEOCOG_OK;
}

/* The columns that are here, in the order that the network has them. */
static void reorder(const float *places, int *sorted, ncg_selection *chosen)
{
    memcpy(sorted, chosen->places, (size_t)chosen->count * sizeof *sorted);
    for (int i = 0; i < chosen->count; i++) {
        int rank = 0;
        for (int other = 0; other < chosen->count; other++) {
            rank += places[other] < places[i];
        }
        chosen->places[i] = sorted[rank];
    }
}

neocog_status ncg_classic_find_inputs(neocog_context *context, const neocog_classic *network,
                                      const neocog_table *table, ncg_arena *arena,
                                      ncg_selection *chosen)
{
    size_t count;
    const char *const *headings = ncg_classic_texts(network, "headings", &count);
    const float *places = ncg_classic_shaped(network, "places", 1, count + 1);
    int *room = NCG_TAKE(arena, int, count);
    if (!room) {
        return ncg_fail_memory(&context->error);
    }
    *chosen = (ncg_selection){(int)count, room};
    bool had_header = false;
    for (size_t i = 0; i < count; i++) {
        had_header |= *headings[i] != '\0';
        room[i] = (int)places[i];
    }
    if (had_header && table->has_header) {
        return find_by_heading(table, headings, places, chosen, &context->error);
    }
    if ((float)table->columns == places[count]) {
        return NEOCOG_OK;
    }
    NCG_TRY(ncg_table_select(context, table, NULL, NULL, arena, chosen));
    if (chosen->count != (int)count) {
        return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                        "%s: it has %d columns of numbers, and the network takes %zu; give just "
                        "those, or lay the table out as the one that it learned from",
                        table->name, chosen->count, count);
    }
    reorder(places, room, chosen);
    return NEOCOG_OK;
}

neocog_status ncg_classic_read_inputs(neocog_context *context, const neocog_classic *network,
                                      const neocog_table *table, ncg_arena *arena,
                                      ncg_float_rows *inputs)
{
    ncg_selection chosen;
    NCG_TRY(ncg_classic_find_inputs(context, network, table, arena, &chosen));
    return ncg_table_floats(context, table, &chosen, arena, inputs);
}
