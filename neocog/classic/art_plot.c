#include "neocog/classic/art_plot.h"

#include <stdio.h>

#include "neocog/draw/plot.h"

enum { BOXES_DRAWN = 400 };

/* The column in which the boxes' middles vary most, other than `except`. */
static size_t most_telling(const float *weights, size_t categories, size_t columns, size_t except)
{
    size_t best = 0;
    double widest = -1;
    for (size_t k = 0; k < columns; k++) {
        double sum = 0, squares = 0;
        for (const float *w = weights + k; w < weights + categories * 2 * columns;
             w += 2 * columns) {
            sum += w[0] - w[columns];
            squares += (w[0] - w[columns]) * (w[0] - w[columns]);
        }
        double spread = squares - sum * sum / (double)categories;
        if (k != except && spread > widest) {
            widest = spread;
            best = k;
        }
    }
    return best;
}

static void plot_boxes(ncg_plot *page, const neocog_classic *network, size_t categories)
{
    size_t columns, shown[2] = {SIZE_MAX};
    const char *const *headings = ncg_classic_texts(network, "headings", &columns);
    const float *places = ncg_classic_shaped(network, "places", 1, columns + 1);
    const float *weights = ncg_classic_shaped(network, "weights", categories, 2 * columns);
    const float *bounds = ncg_classic_shaped(network, "bounds", 2, columns);
    char names[2][32];
    const char *labels[2];
    ncg_interval spans[2];
    for (int i = 0; i < 2; i++) {
        size_t k = shown[i] = most_telling(weights, categories, columns, shown[0]);
        snprintf(names[i], sizeof names[i], "column %d", (int)places[k] + 1);
        labels[i] = *headings[k] ? headings[k] : names[i];
        spans[i] = (ncg_interval){bounds[k], bounds[columns + k]};
    }
    ncg_plot_panel(
        page,
        (ncg_axes){categories > BOXES_DRAWN ? "The first categories' boxes" : "Each category's box",
                   labels[0], labels[1], .x = ncg_interval_around(spans[0], spans[0]),
                   .y = ncg_interval_around(spans[1], spans[1])});
    for (size_t category = 0; category < NCG_MIN(categories, BOXES_DRAWN); category++) {
        double ends[2][2];
        for (int i = 0; i < 2; i++) {
            const float *w = weights + category * 2 * columns + shown[i];
            ends[i][0] = spans[i].least + w[0] * (spans[i].most - spans[i].least);
            ends[i][1] = spans[i].most - w[columns] * (spans[i].most - spans[i].least);
        }
        ncg_colour colour = ncg_ink_colour((ncg_ink)(category % NCG_GREY));
        for (int i = 0; i < 2; i++) {
            ncg_plot_segment(page, ends[0][i], ends[1][0], ends[0][i], ends[1][1], colour);
            ncg_plot_segment(page, ends[0][0], ends[1][i], ends[0][1], ends[1][i], colour);
        }
        ncg_plot_dot(page, (ends[0][0] + ends[0][1]) / 2, (ends[1][0] + ends[1][1]) / 2, 5, colour);
    }
}

neocog_status ncg_art_plot(neocog_context *context, const neocog_classic *network, const char *path)
{
    size_t categories;
    const float *members = neocog_classic_array(network, "members", NULL, &categories);
    const float *began = ncg_classic_shaped(network, "began", 1, categories);
    char heading[64];
    snprintf(heading, sizeof heading, "Fuzzy ART: %zu categor%s", categories,
             categories > 1 ? "ies" : "y");
    ncg_plot page;
    NCG_TRY(ncg_plot_begin(context, &page, heading, 2, 2));
    plot_boxes(&page, network, categories);
    double rows = 0;
    for (size_t i = 0; i < categories; i++) {
        rows += members[i];
    }
    ncg_colour blue = ncg_ink_colour(NCG_BLUE);
    ncg_plot_panel(&page, (ncg_axes){"Categories so far",
                                     "rows learned",
                                     NULL,
                                     {0, rows},
                                     {0, 1.04 * (double)categories},
                                     .whole_x = true,
                                     .whole_y = true});
    for (size_t i = 0; i < categories; i++) {
        double made = (double)i + 1;
        ncg_plot_segment(&page, began[i], made - 1, began[i], made, blue);
        ncg_plot_segment(&page, began[i], made, i + 1 < categories ? began[i + 1] : rows, made,
                         blue);
    }
    ncg_plot_panel(&page, (ncg_axes){"Rows in each category",
                                     "category",
                                     NULL,
                                     {-0.5, (double)categories - 0.5},
                                     {0, 1.04 * ncg_interval_of(members, categories).most},
                                     .columns = 2,
                                     .whole_x = true,
                                     .whole_y = true});
    for (size_t i = 0; i < categories; i++) {
        ncg_plot_dot(&page, (double)i, members[i], categories > 1000 ? 2 : 5, blue);
    }
    return ncg_plot_finish(&page, path);
}
