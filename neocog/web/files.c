#include "neocog/web/files.h"

#include <string.h>

#include "base/embed.h"

NCG_EMBED(page_index, "neocog/web/page/index.html");
NCG_EMBED(page_icon, "neocog/web/page/icon.svg");
NCG_EMBED(page_frame_style, "neocog/web/page/frame.css");
NCG_EMBED(page_views_style, "neocog/web/page/views.css");
NCG_EMBED(page_album, "neocog/web/page/album.js");
NCG_EMBED(page_answers, "neocog/web/page/answers.js");
NCG_EMBED(page_elements, "neocog/web/page/elements.js");
NCG_EMBED(page_groups, "neocog/web/page/groups.js");
NCG_EMBED(page_keys, "neocog/web/page/keys.js");
NCG_EMBED(page_main, "neocog/web/page/main.js");
NCG_EMBED(page_namebox, "neocog/web/page/namebox.js");
NCG_EMBED(page_people, "neocog/web/page/people.js");
NCG_EMBED(page_photos, "neocog/web/page/photos.js");
NCG_EMBED(page_selection, "neocog/web/page/selection.js");
NCG_EMBED(page_suggestions, "neocog/web/page/suggestions.js");
NCG_EMBED(page_viewer, "neocog/web/page/viewer.js");

static const char STYLE[] = "text/css; charset=utf-8";
static const char SCRIPT[] = "text/javascript; charset=utf-8";

static const ncg_page_file FILES[] = {
    {"index.html", "text/html; charset=utf-8", page_index},
    {"icon.svg", "image/svg+xml", page_icon},
    {"frame.css", STYLE, page_frame_style},
    {"views.css", STYLE, page_views_style},
    {"album.js", SCRIPT, page_album},
    {"answers.js", SCRIPT, page_answers},
    {"elements.js", SCRIPT, page_elements},
    {"groups.js", SCRIPT, page_groups},
    {"keys.js", SCRIPT, page_keys},
    {"main.js", SCRIPT, page_main},
    {"namebox.js", SCRIPT, page_namebox},
    {"people.js", SCRIPT, page_people},
    {"photos.js", SCRIPT, page_photos},
    {"selection.js", SCRIPT, page_selection},
    {"suggestions.js", SCRIPT, page_suggestions},
    {"viewer.js", SCRIPT, page_viewer},
};

const ncg_page_file *ncg_find_page_file(const char *name)
{
    for (size_t i = 0; i < NCG_COUNT(FILES); i++) {
        if (strcmp(FILES[i].name, name) == 0) {
            return &FILES[i];
        }
    }
    return NULL;
}

void ncg_add_page_file(ncg_buffer *body, const ncg_page_file *file, const char *token)
{
    static const char MARK[] = "{token}";
    const char *rest = file->text;
    for (const char *mark; (mark = strstr(rest, MARK)); rest = mark + strlen(MARK)) {
        ncg_buffer_printf(body, "%.*s%s", (int)(mark - rest), rest, token);
    }
    ncg_buffer_add(body, rest, strlen(rest));
}
