#include "neocog/album/packs.h"

#include <string.h>

static void make_pack(neocog_album *album, int64_t number, size_t features, ncg_buffer *pack)
{
    pack->size = 0;
    ncg_buffer_reserve(pack, 1);
    for (ncg_query rows =
             ncg_select_often(album,
                              "SELECT id, photo, taken, quality, start_time, end_time, vector "
                              "FROM vectors CROSS JOIN faces ON id = face "
                              "WHERE face >= ?1 * ?2 AND face < (?1 + 1) * ?2 ORDER BY face",
                              ncg_integer(number), ncg_integer(NCG_PACK_FACES));
         ncg_next_row(&rows);) {
        const ncg_sql_value *at = rows.at;
        ncg_packed_face face = {(uint32_t)at[0].integer,   (uint32_t)at[1].integer,
                                ncg_day_of(at[2].integer), (float)at[3].real,
                                (float)at[4].real,         (float)at[5].real};
        if (at[6].size == 0 || at[6].size != features * sizeof(uint16_t)) {
            ncg_sql_damaged(album, "a face's vector is not sound");
        } else {
            ncg_buffer_add(pack, &face, sizeof face);
            ncg_buffer_add(pack, at[6].bytes, at[6].size);
        }
    }
    ncg_sql_judge(album, pack->failed ? NCG_SQL_NO_MEMORY : NCG_SQL_DONE);
}

static void turn_to(ncg_pack_reader *self, int64_t number)
{
    if (!self->begun) {
        self->stored = ncg_select(self->album, "SELECT id, faces FROM vector_packs ORDER BY id");
        self->has_row = ncg_next_row(&self->stored);
        self->begun = true;
    }
    const ncg_sql_value *at = self->stored.at;
    while (self->has_row && at[0].integer < number) {
        self->has_row = ncg_next_row(&self->stored);
    }
    if (self->has_row && at[0].integer == number && at[1].size > 0) {
        self->next = at[1].bytes;
        self->last = self->next + at[1].size;
    } else {
        make_pack(self->album, number, self->features, &self->made);
        self->next = self->made.data;
        self->last = self->made.size > 0 ? self->next + self->made.size : self->next;
    }
    self->end = (number + 1) * NCG_PACK_FACES;
}

const void *ncg_read_packed(ncg_pack_reader *reader, int64_t id, ncg_packed_face *face)
{
    if (id >= reader->end && id <= UINT32_MAX) {
        turn_to(reader, id / NCG_PACK_FACES);
    }
    ptrdiff_t bytes = (ptrdiff_t)(sizeof *face + reader->features * sizeof(uint16_t));
    for (; reader->next && reader->last - reader->next >= bytes; reader->next += bytes) {
        memcpy(face, reader->next, sizeof *face);
        if (face->id >= id) {
            return face->id == id ? reader->next + sizeof *face : NULL;
        }
    }
    return NULL;
}

void ncg_end_packs(ncg_pack_reader *reader)
{
    if (reader->begun) {
        ncg_end_rows(&reader->stored);
    }
    ncg_buffer_release(&reader->made);
}

/* The places of a pack are as schema.sql has them. */
static void make_labels(neocog_album *album, int64_t first, ncg_buffer *pack)
{
    enum { ID, STATE, PERSON, GROUP, FRESH, REPEAT, SCORE };
    pack->size = 0;
    ncg_buffer_reserve(pack, 1);
    for (ncg_query rows =
             ncg_select_often(album,
                              "SELECT id, state, person, group_id, fresh, repeat, score "
                              "FROM faces WHERE place >= ?1 AND place < ?1 + (1 << ?2) "
                              "AND present AND state <=" SQL_CONFIRMED,
                              ncg_integer(first), ncg_integer(first > INT32_MAX ? 31 : 9));
         ncg_next_row(&rows);) {
        const ncg_sql_value *at = rows.at;
        ncg_label label = {.id = (uint32_t)at[ID].integer,
                           .group = (uint32_t)at[GROUP].integer,
                           .person = (uint32_t)at[PERSON].integer,
                           .score = (float)at[SCORE].real,
                           .fresh = (uint8_t)at[FRESH].integer,
                           .confirmed = at[STATE].integer == NEOCOG_ALBUM_CONFIRMED,
                           .repeat = at[REPEAT].integer != 0};
        ncg_buffer_add(pack, &label, sizeof label);
    }
    ncg_sql_judge(album, pack->failed ? NCG_SQL_NO_MEMORY : NCG_SQL_DONE);
}

static void update_label_packs(neocog_album *album)
{
    ncg_buffer pack = {0};
    for (int64_t after = 0, next;
         (next = ncg_sql(album, "SELECT id + 1 FROM label_packs WHERE id >= ?1 AND faces IS NULL",
                         ncg_integer(after))
                     .value) > after;
         after = next) {
        make_labels(album, next - 1, &pack);
        ncg_sql(album, "UPDATE label_packs SET faces = ?2 WHERE id = ?1", ncg_integer(next - 1),
                ncg_blob(pack.data, pack.size));
    }
    ncg_buffer_release(&pack);
}

void ncg_load_labels(neocog_album *album, ncg_label *labels, size_t numbers)
{
    ncg_buffer made = {0};
    if (album->writing) {
        update_label_packs(album);
    }
    for (ncg_query rows = ncg_select(album, "SELECT id, faces FROM label_packs");
         ncg_next_row(&rows);) {
        ncg_sql_value pack = rows.at[1];
        if (pack.type != NCG_SQL_BLOB) {
            make_labels(album, rows.at[0].integer, &made);
            pack = ncg_blob(made.data, made.size);
        }
        for (size_t at = 0; pack.bytes && at + sizeof *labels <= pack.size; at += sizeof *labels) {
            ncg_label label;
            memcpy(&label, pack.bytes + at, sizeof label);
            if (label.id < numbers) {
                labels[label.id] = label;
            }
        }
    }
    ncg_buffer_release(&made);
}

void ncg_update_packs(neocog_album *album)
{
    update_label_packs(album);
    size_t features = (size_t)ncg_sql(album, "SELECT features FROM album").value;
    ncg_buffer pack = {0};
    for (int64_t face = 0, from = 0;
         (face = ncg_sql(album, "SELECT min(face) FROM vectors WHERE face >= ?1", ncg_integer(from))
                     .value) >= NCG_MAX(from, 1) &&
         face <= UINT32_MAX;
         from = (face / NCG_PACK_FACES + 1) * NCG_PACK_FACES) {
        ncg_sql_value number = ncg_integer(face / NCG_PACK_FACES);
        if (!ncg_sql(album, "SELECT 1 FROM vector_packs WHERE id = ?1", number).value) {
            make_pack(album, number.integer, features, &pack);
            ncg_sql(album, "INSERT INTO vector_packs VALUES (?1, ?2)", number,
                    ncg_blob(pack.data, pack.size));
        }
    }
    ncg_buffer_release(&pack);
}
