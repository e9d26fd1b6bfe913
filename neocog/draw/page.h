/* The parts of an evaluation's HTML page. Each adds to a buffer, whose `failed` is tested once. */
#ifndef NCG_DRAW_PAGE_H
#define NCG_DRAW_PAGE_H

#include "neocog/gallery/evaluation.h"

/* Anyone's bytes as text, fit for an element or a quoted attribute. */
void ncg_page_text(ncg_buffer *page, const char *text);
/* A crop as an <img> that holds its own pixels. */
neocog_status ncg_page_crop(neocog_context *context, ncg_buffer *page, const uint8_t *crop,
                            const char *caption);
/* "97.5%", or a dash for a share of nothing. */
void ncg_page_share(ncg_buffer *page, size_t part, size_t whole);

void ncg_page_scores(ncg_buffer *page, const neocog_evaluation *evaluation, float threshold);
void ncg_page_matrix(ncg_buffer *page, neocog_evaluation *evaluation);

#endif
