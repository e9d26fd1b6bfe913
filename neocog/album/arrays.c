#include "neocog/album/arrays.h"

#include <string.h>
#include <sys/mman.h>

/* Every answer fills these arrays anew. In huge pages that takes a fraction of the time. */
static neocog_status make_room(neocog_album *album, ncg_arrays *arrays, size_t faces)
{
    ncg_pile *pile = &arrays->pile;
    faces = (faces / 64 + 1) * 64;
    size_t vector_bytes = faces * pile->features * sizeof *pile->vectors;
    size_t bytes = vector_bytes + faces * (sizeof *pile->faces + sizeof *arrays->stored);
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        ncg_note_refused(bytes);
        ncg_sql_judge(album, NCG_SQL_NO_MEMORY);
        return NEOCOG_ERROR_MEMORY;
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    arrays->memory = memory;
    arrays->memory_bytes = bytes;
    pile->vectors = arrays->memory;
    pile->faces = (ncg_pile_face *)(memory + vector_bytes);
    arrays->stored = (ncg_label *)(pile->faces + faces);
    return NEOCOG_OK;
}

void ncg_release_arrays(ncg_arrays *arrays)
{
    if (arrays->memory) {
        munmap(arrays->memory, arrays->memory_bytes);
    }
    ncg_buffer_release(&arrays->rejections);
    ncg_buffer_release(&arrays->births);
}

static ncg_pile_face pile_face(ncg_label stored, const ncg_packed_face *packed, int awaited)
{
    return (ncg_pile_face){.photo = packed->photo,
                           .start = packed->start,
                           .end = packed->end,
                           .day = packed->day,
                           .quality = packed->quality,
                           .person = stored.confirmed ? stored.person : 0,
                           .fresh = stored.fresh == awaited,
                           .group = stored.group,
                           .repeat = stored.repeat,
                           .suggested = stored.confirmed ? 0 : stored.person,
                           .score = stored.score};
}

/* Those that have a vector move up to fill the gaps. */
static void load_faces(neocog_album *album, ncg_arrays *arrays, size_t numbers, int awaited)
{
    ncg_pile *pile = &arrays->pile;
    size_t bytes = pile->features * sizeof *pile->vectors;
    ncg_pack_reader packs = {album, .features = pile->features};
    ncg_load_labels(album, arrays->stored, numbers);
    for (size_t number = 1; number < numbers; number++) {
        ncg_label stored = arrays->stored[number];
        ncg_packed_face packed;
        const void *vector = stored.id ? ncg_read_packed(&packs, stored.id, &packed) : NULL;
        if (vector) {
            memcpy((char *)arrays->memory + pile->count * bytes, vector, bytes);
            arrays->stored[pile->count] = stored;
            pile->faces[pile->count++] = pile_face(stored, &packed, awaited);
        }
    }
    ncg_end_packs(&packs);
}

ptrdiff_t ncg_index_of(const ncg_arrays *arrays, int64_t face)
{
    size_t low = 0;
    for (size_t high = arrays->pile.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (arrays->stored[middle].id < face) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < arrays->pile.count && arrays->stored[low].id == face ? (ptrdiff_t)low : -1;
}

static void load_limits(neocog_album *album, ncg_arrays *arrays)
{
    ncg_pile *pile = &arrays->pile;
    for (ncg_query rows = ncg_select(album, "SELECT face, person, group_id FROM rejections");
         ncg_next_row(&rows);) {
        ptrdiff_t index = ncg_index_of(arrays, rows.at[0].integer);
        ncg_rejection rejection = {(uint32_t)index, (uint32_t)rows.at[1].integer,
                                   (uint32_t)rows.at[2].integer};
        ncg_buffer_add(&arrays->rejections, &rejection, index < 0 ? 0 : sizeof rejection);
    }
    for (ncg_query rows = ncg_select(album, "SELECT id, born FROM people WHERE born IS NOT NULL");
         ncg_next_row(&rows);) {
        ncg_birth birth = {(uint32_t)rows.at[0].integer,
                           ncg_day_of(ncg_date_number(ncg_text_of(rows.at[1])))};
        ncg_buffer_add(&arrays->births, &birth, sizeof birth);
    }
    pile->rejections = (const ncg_rejection *)arrays->rejections.data;
    pile->rejection_count = arrays->rejections.size / sizeof(ncg_rejection);
    pile->births = (const ncg_birth *)arrays->births.data;
    pile->birth_count = arrays->births.size / sizeof(ncg_birth);
    if (arrays->rejections.failed || arrays->births.failed) {
        ncg_sql_judge(album, NCG_SQL_NO_MEMORY);
    }
}

neocog_status ncg_load_arrays(neocog_album *album, int awaited, ncg_arrays *arrays)
{
    *arrays = (ncg_arrays){0};
    ncg_pile *pile = &arrays->pile;
    for (ncg_query rows =
             ncg_select(album, "SELECT features, threshold, deviation, next_group FROM album");
         ncg_next_row(&rows);) {
        pile->features = (size_t)rows.at[0].integer;
        pile->threshold = (float)rows.at[1].real;
        pile->deviation = (float)rows.at[2].real;
        pile->next_group = arrays->first_new_group = (uint32_t)rows.at[3].integer;
    }
    size_t numbers = (size_t)ncg_sql(album, "SELECT max(id) + 1 FROM faces").value;
    if (pile->features > NCG_MAX_VECTOR || pile->next_group == 0 || numbers > INT32_MAX) {
        return ncg_sql_damaged(album, "its settings are not sound");
    }
    NCG_TRY(make_room(album, arrays, numbers));
    load_faces(album, arrays, numbers, awaited);
    load_limits(album, arrays);
    return album->status;
}

static void save_suggestions(neocog_album *album, const ncg_arrays *arrays)
{
    for (size_t i = 0; i < arrays->pile.count; i++) {
        const ncg_pile_face *face = &arrays->pile.faces[i];
        const ncg_label *stored = &arrays->stored[i];
        ncg_sql_value id = ncg_integer(stored->id);
        ncg_sql_value score = face->suggested ? ncg_real(face->score) : ncg_id(0);
        if (!stored->confirmed && face->suggested != stored->person) {
            ncg_sql(album,
                    "UPDATE faces SET state = ?2, person = ?3, score = ?4 "
                    "WHERE id = ?1 AND state <" SQL_CONFIRMED,
                    id,
                    ncg_integer(face->suggested ? NEOCOG_ALBUM_SUGGESTED : NEOCOG_ALBUM_UNNAMED),
                    ncg_id(face->suggested), score);
        } else if (face->score != stored->score) {
            ncg_sql(album, "UPDATE faces SET score = ?2 WHERE id = ?1", id, score);
        }
    }
}

void ncg_update_suggestions(neocog_album *album)
{
    ncg_buffer changed = {0};
    ncg_buffer_reserve(&changed, sizeof(uint32_t));
    for (ncg_query rows = ncg_select(album, "SELECT id FROM people WHERE changed");
         ncg_next_row(&rows);) {
        ncg_buffer_add(&changed, &(uint32_t){(uint32_t)rows.at[0].integer}, sizeof(uint32_t));
    }
    bool awaited =
        ncg_sql(album, "SELECT 1 FROM faces WHERE fresh AND fresh =" SQL_AWAITS_SUGGESTION).value &&
        ncg_sql(album, "SELECT 1 FROM people").value;
    ncg_arrays arrays = {0};
    if (changed.failed) {
        ncg_sql_judge(album, NCG_SQL_NO_MEMORY);
    } else if ((awaited || changed.size > 0) &&
               ncg_load_arrays(album, NCG_AWAITS_SUGGESTION, &arrays) == NEOCOG_OK &&
               arrays.pile.count > 0) {
        ncg_sql_keep(album, ncg_suggest(album->context, &arrays.pile, (uint32_t *)changed.data,
                                        changed.size / sizeof(uint32_t)));
        save_suggestions(album, &arrays);
    }
    ncg_sql_script(album,
                   "UPDATE people SET changed = 0 WHERE changed;"
                   "UPDATE faces SET fresh = 0 WHERE fresh AND fresh =" SQL_AWAITS_SUGGESTION);
    ncg_release_arrays(&arrays);
    ncg_buffer_release(&changed);
}

/* Answers may have come since the arrays were loaded. They may have used the next groups' numbers,
 * and a face that they have placed or set aside stays where it is. */
static void save_groups(neocog_album *album, const ncg_arrays *arrays)
{
    const ncg_pile *pile = &arrays->pile;
    int64_t shift = ncg_sql(album, "SELECT next_group FROM album").value - arrays->first_new_group;
    for (size_t i = 0; i < pile->count; i++) {
        const ncg_pile_face *face = &pile->faces[i];
        const ncg_label *stored = &arrays->stored[i];
        if (face->fresh || face->group != stored->group || face->repeat != stored->repeat) {
            int64_t group = face->group + (face->group >= arrays->first_new_group ? shift : 0);
            ncg_sql(album,
                    "UPDATE faces SET fresh =" SQL_AWAITS_SUGGESTION ", repeat = ?4, group_id = "
                    "  CASE WHEN group_id IS ?2 AND state <=" SQL_CONFIRMED "AND NOT EXISTS ("
                    "    SELECT 1 FROM rejections WHERE face = ?1 AND rejections.group_id = ?3)"
                    "  THEN ?3 ELSE group_id END "
                    "WHERE id = ?1",
                    ncg_integer(stored->id), ncg_id(stored->group), ncg_id(group),
                    ncg_integer(face->repeat));
        }
    }
    ncg_sql(
        album,
        "UPDATE faces SET place = group_id << 31 | id WHERE fresh AND place >> 31 != +group_id");
    ncg_sql(album, "UPDATE album SET next_group = ?1", ncg_integer(pile->next_group + shift));
}

neocog_status ncg_update_groups(neocog_context *context, neocog_album *album)
{
    ncg_arrays arrays = {0};
    NCG_TRY(ncg_sql_begin(context, album, NCG_WRITING));
    ncg_update_packs(album);
    NCG_TRY(ncg_sql_end(album, NEOCOG_OK));
    NCG_TRY(ncg_sql_begin(context, album, NCG_READING));
    if (ncg_sql(album, "SELECT 1 FROM faces JOIN vectors ON face = id WHERE fresh AND fresh "
                       "=" SQL_AWAITS_GROUP "AND present AND state <=" SQL_CONFIRMED)
            .value) {
        ncg_load_arrays(album, NCG_AWAITS_GROUP, &arrays);
    }
    neocog_status status = ncg_sql_end(album, NEOCOG_OK);
    if (status == NEOCOG_OK && arrays.pile.count > 0) {
        status = ncg_group(context, &arrays.pile);
    }
    if (status == NEOCOG_OK) {
        status = ncg_sql_begin(context, album, NCG_WRITING);
    }
    if (status == NEOCOG_OK && arrays.pile.count > 0) {
        save_groups(album, &arrays);
    }
    ncg_release_arrays(&arrays);
    NCG_TRY(status);
    ncg_update_suggestions(album);
    ncg_update_packs(album);
    return ncg_sql_end(album, NEOCOG_OK);
}
