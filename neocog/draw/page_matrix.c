/* The confusion matrix: a row for who it was, and a column for the best candidate. */
#include "neocog/draw/page.h"

enum { MOST_PEOPLE = 70, CONFUSIONS_CONSIDERED = 4 * MOST_PEOPLE };

typedef struct {
    const neocog_evaluation *evaluation;
    int32_t people[MOST_PEOPLE]; /* in the model's order */
    int count;
} matrix;

static void include_person(matrix *shown, int32_t person)
{
    int place = 0;
    while (place < shown->count && shown->people[place] < person) {
        place++;
    }
    if (person == NEOCOG_NOBODY || shown->count == MOST_PEOPLE ||
        (place < shown->count && shown->people[place] == person)) {
        return;
    }
    for (int i = shown->count++; i > place; i--) {
        shown->people[i] = shown->people[i - 1];
    }
    shown->people[place] = person;
}

/* If not everyone fits, those in the commonest confusions come first. */
static void choose_people(matrix *shown, neocog_evaluation *evaluation)
{
    neocog_confusion worst[CONFUSIONS_CONSIDERED];
    size_t count = neocog_evaluation_confusions(evaluation, worst, NCG_COUNT(worst));
    for (size_t i = 0; i < NCG_MIN(count, NCG_COUNT(worst)); i++) {
        include_person(shown, worst[i].person);
        include_person(shown, worst[i].taken_for);
    }
    for (int32_t person = 0; person < neocog_model_people(evaluation->model); person++) {
        if (evaluation->people[person].pictures > 0) {
            include_person(shown, person);
        }
    }
}

static void add_heading(ncg_buffer *page, const char *scope, const char *name)
{
    ncg_buffer_printf(page, "<th scope=\"%s\" title=\"", scope);
    ncg_page_text(page, name);
    ncg_buffer_printf(page, "\"><bdi>");
    ncg_page_text(page, name);
    ncg_buffer_printf(page, "</bdi></th>");
}

static void add_cell(ncg_buffer *page, const char *kind, size_t count, size_t row_total)
{
    if (count == 0) {
        ncg_buffer_printf(page, "<td></td>");
    } else {
        ncg_buffer_printf(page, "<td class=\"%s\" style=\"--share:%zu%%\">%zu</td>", kind,
                          25 + 45 * count / row_total, count);
    }
}

static void add_row(ncg_buffer *page, const matrix *shown, int32_t person, size_t pictures)
{
    const neocog_evaluation *evaluation = shown->evaluation;
    bool strangers = person == NEOCOG_NOBODY;
    ncg_buffer_printf(page, "<tr%s>", strangers ? " class=\"apart\"" : "");
    add_heading(page, "row",
                strangers ? "strangers" : neocog_model_name(evaluation->model, person));
    size_t rest = pictures;
    for (int column = 0; column < shown->count; column++) {
        bool right = shown->people[column] == person;
        const neocog_confusion *pair =
            ncg_find_confusion(evaluation, person, shown->people[column]);
        size_t count = right ? evaluation->people[person].first : pair ? pair->pictures : 0;
        add_cell(page, right ? "right" : "wrong", count, pictures);
        rest -= count;
    }
    add_cell(page, "stranger", rest, pictures);
    ncg_buffer_printf(page, "</tr>\n");
}

void ncg_page_matrix(ncg_buffer *page, neocog_evaluation *evaluation)
{
    matrix shown = {.evaluation = evaluation};
    choose_people(&shown, evaluation);
    int32_t people = neocog_model_people(evaluation->model);
    bool partial = shown.count == MOST_PEOPLE && people > MOST_PEOPLE;
    ncg_buffer_printf(page,
                      "<h2>Confusion matrix</h2>\n<p>Each row is who a picture showed, and "
                      "each column its best candidate, threshold aside. Strangers count under "
                      "a person only if they got that name.");
    if (partial) {
        ncg_buffer_printf(
            page, " Of the %d people, %d are shown: first those of the commonest confusions.",
            people, MOST_PEOPLE);
    }
    ncg_buffer_printf(page, "</p>\n<div class=\"wide\"><table class=\"matrix\">\n<tr><th></th>");
    for (int column = 0; column < shown.count; column++) {
        add_heading(page, "col", neocog_model_name(evaluation->model, shown.people[column]));
    }
    add_heading(page, "col", partial ? "(others, or nobody)" : "(nobody)");
    ncg_buffer_printf(page, "</tr>\n");
    for (int row = 0; row < shown.count; row++) {
        size_t pictures = evaluation->people[shown.people[row]].pictures;
        if (pictures > 0) {
            add_row(page, &shown, shown.people[row], pictures);
        }
    }
    if (evaluation->total.strangers > 0) {
        add_row(page, &shown, NEOCOG_NOBODY, evaluation->total.strangers);
    }
    ncg_buffer_printf(page, "</table></div>\n");
}
