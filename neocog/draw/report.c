/* An evaluation as one HTML page, with no script and nothing to fetch. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "neocog/context/context.h"
#include "neocog/draw/page.h"
#include "neocog/face/faces.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n<style>\n"
    ":root{color-scheme:light dark;--line:#8884;--faint:#8881}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:72rem;margin:2rem auto;padding:0 1rem}\n"
    "h1{margin:0;font-size:1.6rem}h1,p{overflow-wrap:anywhere}\n"
    "h2{margin:2.2rem 0 0;font-size:1.2rem}p{margin:.4rem 0}small,.legend{opacity:.8}\n"
    ".right{--ink:#2f7fd0}.wrong{--ink:#e8590c}.stranger{--ink:#868e96}\n"
    ".rates{display:flex;flex-wrap:wrap;gap:.8rem;margin:1.2rem 0}\n"
    ".rates div{flex:1 1 12rem;padding:.7rem 1rem;background:var(--faint);border-radius:6px}\n"
    ".rates b{display:block;font-size:1.9rem;line-height:1.2}\n"
    ".legend i{display:inline-block;width:.8em;height:.8em;margin:0 .4em 0 1em;"
    "background:var(--ink)}.legend i:first-child{margin-left:0}\n"
    "svg{width:100%;max-width:60rem}rect{fill:var(--ink)}\n"
    "text{fill:currentColor;font-size:13px;text-anchor:middle}text.count{text-anchor:end}\n"
    ".grid{stroke:var(--line)}.axis{stroke:currentColor}\n"
    ".threshold{stroke:currentColor;stroke-width:2;stroke-dasharray:6 4}\n"
    ".wide{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th bdi,figcaption bdi{display:block;overflow:hidden;text-overflow:ellipsis;"
    "white-space:nowrap}\n"
    ".matrix{font-size:11px;line-height:1.2}.matrix th{font-weight:400;padding:0}\n"
    ".matrix [scope=row] bdi{max-width:11em;padding-right:.5em;text-align:right}\n"
    ".matrix [scope=col]{vertical-align:bottom}\n"
    ".matrix [scope=col] bdi{writing-mode:sideways-lr;max-height:11em;margin:0 auto .4em;"
    "text-align:left}\n"
    "@supports not (writing-mode:sideways-lr){.matrix [scope=col] bdi{writing-mode:vertical-rl}}\n"
    ".matrix td{min-width:1.25em;height:1.25em;padding:0;text-align:center;"
    "border:1px solid var(--line)}\n"
    ".matrix td[class]{background:color-mix(in srgb,var(--ink) var(--share),transparent)}\n"
    ".apart td{border-top:2px solid #888}\n"
    ".taken{display:inline-flex;vertical-align:top;gap:.7rem;padding:.7rem;margin:.6rem .4rem 0 0;"
    "background:var(--faint);border-radius:6px}\n"
    ".taken>div{display:flex;flex-wrap:wrap;gap:.5rem;padding-left:.7rem;"
    "border-left:1px solid var(--line)}\n"
    "figure{flex:none;width:92px;margin:0;font-size:12px;line-height:1.3}\n"
    "img,.absent{display:block;box-sizing:border-box;width:92px;height:92px;margin-bottom:2px;"
    "border:3px solid var(--ink,transparent)}.absent{padding:.5em;background:var(--faint)}\n"
    ".people td,.people th{padding:.1rem .8rem;text-align:right;"
    "border-bottom:1px solid var(--line)}\n"
    ".people :is(td,th):first-child{padding-left:0;text-align:left;overflow-wrap:anywhere}\n"
    "</style>\n";

static void add_name(ncg_buffer *page, const char *name)
{
    ncg_buffer_printf(page, "<bdi>");
    ncg_page_text(page, name);
    ncg_buffer_printf(page, "</bdi>");
}

static void add_rate(ncg_buffer *page, const char *rate, size_t part, size_t whole,
                     const char *meaning)
{
    ncg_buffer_printf(page, "<div>%s<b>", rate);
    ncg_page_share(page, part, whole);
    ncg_buffer_printf(page, "</b><small>%zu of %zu %s</small></div>\n", part, whole, meaning);
}

static void add_summary(ncg_buffer *page, const neocog_evaluation *evaluation, const char *title,
                        float threshold)
{
    const neocog_model *model = evaluation->model;
    const neocog_tally *total = &evaluation->total;
    ncg_buffer_printf(page, "%s<title>", head);
    ncg_page_text(page, title);
    ncg_buffer_printf(page, "</title>\n</head>\n<body>\n<h1>");
    ncg_page_text(page, title);
    ncg_buffer_printf(page, "</h1>\n<p>Network: ");
    add_name(page, neocog_model_network(model));
    ncg_buffer_printf(page, ". People enrolled: %d. Threshold: %.3g, ", neocog_model_people(model),
                      (double)threshold);
    ncg_page_text(page, evaluation->match.has_threshold ? "given in place of the model's"
                                                        : neocog_model_threshold_method(model));
    ncg_buffer_printf(page, ".</p>\n<div class=\"rates\">\n");
    add_rate(page, "Recognition rate", total->first, total->pictures,
             "pictures of known people have the right person first");
    add_rate(page, "Named", total->named, total->pictures, "also exceed the threshold");
    add_rate(page, "Misnamed", total->misnamed, total->pictures, "got another person's name");
    add_rate(page, "False accepts", total->accepted, total->strangers,
             "strangers' pictures got a name");
    ncg_buffer_printf(page, "</div>\n");
    if (total->faceless + total->failures > 0) {
        ncg_buffer_printf(page,
                          "<p>Pictures without a face: %zu. Pictures that failed: %zu. For a known "
                          "person, both count as misses.</p>\n",
                          total->faceless, total->failures);
    }
}

/* By the person they were taken for, and then the surest first. */
static int compare_mistakes(const void *first, const void *second)
{
    const ncg_mistake *one = first;
    const ncg_mistake *other = second;
    if (one->taken_for != other->taken_for) {
        return one->taken_for - other->taken_for;
    }
    if (one->score != other->score) {
        return one->score > other->score ? -1 : 1;
    }
    return strcmp(one->file, other->file);
}

static neocog_status add_portrait(neocog_context *context, ncg_buffer *page,
                                  const neocog_model *model, int32_t person)
{
    const neocog_faces *enrolled = neocog_model_pictures(model);
    const char *name = neocog_model_name(model, person);
    size_t index = 0;
    while (index < enrolled->count && neocog_faces_person(enrolled, index) != person) {
        index++;
    }
    ncg_buffer_printf(page, "<figure class=\"right\" title=\"");
    ncg_page_text(page, name);
    ncg_buffer_printf(page, "\">");
    if (neocog_faces_picture(enrolled, index).pixels) {
        uint8_t crop[NEOCOG_CROP_BYTES];
        NCG_TRY(ncg_faces_as_crop(enrolled, index, crop) ? ncg_page_crop(context, page, crop, name)
                                                         : ncg_fail_memory(&context->error));
    } else {
        ncg_buffer_printf(page, "<span class=\"absent\">the model holds no picture</span>");
    }
    ncg_buffer_printf(page, "<figcaption>taken for<b>");
    add_name(page, name);
    ncg_buffer_printf(page, "</b></figcaption></figure>\n");
    return NEOCOG_OK;
}

static neocog_status add_mistake(neocog_context *context, ncg_buffer *page,
                                 const ncg_mistake *mistake)
{
    ncg_buffer_printf(page, "<figure%s title=\"", mistake->named ? " class=\"wrong\"" : "");
    ncg_page_text(page, mistake->file);
    ncg_buffer_printf(page, "\">");
    NCG_TRY(ncg_page_crop(context, page, mistake->crop, mistake->label));
    const char *slash = strrchr(mistake->file, '/');
    ncg_buffer_printf(page, "<figcaption><b>");
    add_name(page, mistake->label);
    ncg_buffer_printf(page, "</b>%.3f%s<small>", (double)mistake->score,
                      mistake->stranger ? ", stranger" : "");
    add_name(page, slash ? slash + 1 : mistake->file);
    ncg_buffer_printf(page, "</small></figcaption></figure>\n");
    return NEOCOG_OK;
}

static neocog_status add_mistakes(neocog_context *context, ncg_buffer *page,
                                  neocog_evaluation *evaluation)
{
    ncg_mistake *mistakes = (ncg_mistake *)evaluation->mistakes.data;
    size_t count = evaluation->mistakes.size / sizeof *mistakes;
    ncg_buffer_printf(page, "<h2>Mistaken faces</h2>\n");
    if (count < evaluation->mistake_count) {
        ncg_buffer_printf(page, "<p>Of %zu mistakes, the first %zu were kept.</p>\n",
                          evaluation->mistake_count, count);
    }
    if (count == 0) {
        ncg_buffer_printf(page, "<p>There are none to show.</p>\n");
        return NEOCOG_OK;
    }
    ncg_buffer_printf(
        page, "<p>Each group begins with an enrolled picture, and beside it is each face that "
              "was taken for that person, with who it really is and its score. An "
              "orange frame means that it got the name; the others stayed unknown."
              "</p>\n");
    qsort(mistakes, count, sizeof *mistakes, compare_mistakes);
    for (size_t i = 0; i < count;) {
        int32_t person = mistakes[i].taken_for;
        ncg_buffer_printf(page, "<div class=\"taken\">");
        NCG_TRY(add_portrait(context, page, evaluation->model, person));
        ncg_buffer_printf(page, "<div>\n");
        for (; i < count && mistakes[i].taken_for == person; i++) {
            NCG_TRY(add_mistake(context, page, &mistakes[i]));
        }
        ncg_buffer_printf(page, "</div></div>\n");
    }
    return NEOCOG_OK;
}

static void add_people(ncg_buffer *page, const neocog_evaluation *evaluation)
{
    ncg_buffer_printf(page,
                      "<h2>Each person</h2>\n<table class=\"people\">\n<tr><th>person</th>"
                      "<th>pictures</th><th>first</th><th>named</th><th>misnamed</th></tr>\n");
    for (int32_t person = 0; person < neocog_model_people(evaluation->model); person++) {
        const neocog_tally *tally = &evaluation->people[person];
        if (tally->pictures == 0) {
            continue;
        }
        ncg_buffer_printf(page, "<tr><td>");
        add_name(page, neocog_model_name(evaluation->model, person));
        ncg_buffer_printf(page, "</td><td>%zu", tally->pictures);
        const size_t parts[] = {tally->first, tally->named, tally->misnamed};
        for (size_t i = 0; i < NCG_COUNT(parts); i++) {
            ncg_buffer_printf(page, "</td><td>");
            ncg_page_share(page, parts[i], tally->pictures);
        }
        ncg_buffer_printf(page, "</td></tr>\n");
    }
    ncg_buffer_printf(page, "</table>\n");
}

static neocog_status write_page(neocog_context *context, const ncg_buffer *page, const char *path)
{
    ncg_output output;
    NCG_TRY(ncg_output_open(&output, path, &context->error));
    ncg_output_write(&output, page->data, page->size);
    return ncg_finish_output(context, &output);
}

neocog_status neocog_evaluation_report(neocog_context *context, neocog_evaluation *evaluation,
                                       const char *title, const char *path)
{
    float threshold = evaluation->match.has_threshold ? evaluation->match.threshold
                                                      : neocog_model_threshold(evaluation->model);
    ncg_buffer page = {0};
    add_summary(&page, evaluation, title ? title : "Evaluation", threshold);
    ncg_page_scores(&page, evaluation, threshold);
    ncg_page_matrix(&page, evaluation);
    neocog_status status = add_mistakes(context, &page, evaluation);
    if (evaluation->total.pictures > 0) {
        add_people(&page, evaluation);
    }
    ncg_buffer_printf(&page, "<p><small>Written by neocog %s.</small></p>\n</body>\n</html>\n",
                      neocog_version());
    if (status == NEOCOG_OK) {
        status = page.failed ? ncg_fail_memory(&context->error) : write_page(context, &page, path);
    }
    ncg_buffer_release(&page);
    return status;
}
