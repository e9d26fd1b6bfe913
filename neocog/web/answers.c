/* What the page may change. Each route is one answer of neocog_album.h, and gives what it did. */
#include "neocog/web/call.h"

static neocog_status put_change(ncg_call *call, const neocog_album_change *change)
{
    ncg_buffer *json = &call->body;
    ncg_json_open(json, NULL, '{');
    ncg_json_text(json, "answer", change->answer);
    ncg_json_integer(json, "faces", (int64_t)change->faces);
    ncg_json_integer(json, "suggested", (int64_t)change->suggested);
    ncg_json_integer(json, "groups", (int64_t)change->groups);
    ncg_json_integer(json, "face", change->face);
    ncg_json_integer(json, "group", change->group);
    ncg_json_close(json, '}');
    return NEOCOG_OK;
}

/* An absent name is an empty one, which the album refuses. */
static const char *name_argument(const ncg_call *call, const char *key)
{
    const char *name = ncg_argument(call->request, key);
    return name ? name : "";
}

static neocog_status read_selection(ncg_call *call, neocog_album_selection *selection)
{
    *selection = (neocog_album_selection){.size = sizeof *selection,
                                          .group = ncg_number_argument(call, "group"),
                                          .person = ncg_argument(call->request, "person")};
    selection->faces = ncg_number_arguments(call, "faces", &selection->face_count);
    return ncg_check_arguments(call);
}

static neocog_status post_name(ncg_call *call)
{
    neocog_album_selection selection;
    NCG_TRY(read_selection(call, &selection));
    bool selects = selection.faces || selection.group || selection.person;
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    NCG_TRY(neocog_album_name(call->context, call->album, name_argument(call, "name"),
                              selects ? &selection : NULL, ncg_argument(call->request, "born"),
                              &change));
    return put_change(call, &change);
}

static neocog_status post_tag(ncg_call *call)
{
    int64_t photo = ncg_number_argument(call, "photo");
    size_t count;
    const int64_t *numbers = ncg_number_arguments(call, "box", &count);
    int32_t box[4] = {0};
    for (size_t i = 0; i < count; i++) {
        if (count != NCG_COUNT(box) || numbers[i] < 0 || numbers[i] > INT32_MAX) {
            call->wrong_argument = "box";
            break;
        }
        box[i] = (int32_t)numbers[i];
    }
    NCG_TRY(ncg_check_arguments(call));
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    NCG_TRY(neocog_album_tag(call->context, call->album, name_argument(call, "name"), photo, NULL,
                             (neocog_box){box[0], box[1], box[2], box[3]}, NULL, &change));
    return put_change(call, &change);
}

static neocog_status correct(ncg_call *call,
                             neocog_status (*correction)(neocog_context *, neocog_album *,
                                                         const neocog_album_selection *,
                                                         neocog_album_change *))
{
    neocog_album_selection selection;
    NCG_TRY(read_selection(call, &selection));
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    NCG_TRY(correction(call->context, call->album, &selection, &change));
    return put_change(call, &change);
}

static neocog_status post_reject(ncg_call *call)
{
    return correct(call, neocog_album_reject);
}

static neocog_status post_ignore(ncg_call *call)
{
    return correct(call, neocog_album_ignore);
}

static neocog_status post_split(ncg_call *call)
{
    return correct(call, neocog_album_split);
}

static neocog_status post_merge(ncg_call *call)
{
    size_t count;
    const int64_t *groups = ncg_number_arguments(call, "groups", &count);
    NCG_TRY(ncg_check_arguments(call));
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    NCG_TRY(neocog_album_merge(call->context, call->album, groups, count, &change));
    return put_change(call, &change);
}

static neocog_status post_rename(ncg_call *call)
{
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    NCG_TRY(neocog_album_rename(call->context, call->album, name_argument(call, "person"),
                                name_argument(call, "name"), &change));
    return put_change(call, &change);
}

static neocog_status post_forget(ncg_call *call)
{
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    NCG_TRY(
        neocog_album_forget(call->context, call->album, name_argument(call, "person"), &change));
    return put_change(call, &change);
}

static neocog_status post_undo(ncg_call *call)
{
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    NCG_TRY(neocog_album_undo(call->context, call->album, &change));
    return put_change(call, &change);
}

const ncg_route ncg_answer_routes[] = {
    {"name", NCG_JSON_TYPE, post_name},     {"tag", NCG_JSON_TYPE, post_tag},
    {"reject", NCG_JSON_TYPE, post_reject}, {"ignore", NCG_JSON_TYPE, post_ignore},
    {"split", NCG_JSON_TYPE, post_split},   {"merge", NCG_JSON_TYPE, post_merge},
    {"rename", NCG_JSON_TYPE, post_rename}, {"forget", NCG_JSON_TYPE, post_forget},
    {"undo", NCG_JSON_TYPE, post_undo},     {0}};
