/* From what a user calls people, groups and faces to their rows. Names are stored in their normal
 * spelling. */
#include <string.h>

#include "base/checksum.h"
#include "base/text.h"
#include "neocog/album/album.h"
#include "neocog/dataset/name.h"

int64_t ncg_find_person(neocog_album *album, const char *name)
{
    ncg_name room;
    const char *normal = name ? ncg_normal_name(name, &room) : NULL;
    return ncg_sql(album, "SELECT id FROM people WHERE name = ?1 AND became IS NULL",
                   ncg_text(normal))
        .value;
}

int64_t ncg_need_person(neocog_album *album, const char *name)
{
    int64_t person = ncg_find_person(album, name);
    if (!person) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA,
                     "nobody in it is called \"%s\"; `neocog album people` lists the names",
                     name ? name : "");
    }
    return person;
}

int64_t ncg_follow_name(neocog_album *album, const char *name)
{
    ncg_name room;
    const char *normal = ncg_normal_name(name, &room);
    return ncg_sql(album,
                   "WITH RECURSIVE chain(id) AS ("
                   "  SELECT max(id) FROM people WHERE name = ?1"
                   "  UNION SELECT became FROM people JOIN chain USING (id))"
                   "SELECT id FROM chain JOIN people USING (id) WHERE became IS NULL",
                   ncg_text(normal))
        .value;
}

bool ncg_is_good_name(const char *name)
{
    size_t length = name ? strlen(name) : 0;
    return length > 0 && length <= NCG_MAX_NAME_BYTES && strspn(name, " \t\r\n") < length &&
           ncg_is_utf8((const uint8_t *)name, length);
}

int64_t ncg_add_person(neocog_album *album, const char *name)
{
    if (!ncg_is_good_name(name)) {
        ncg_sql_fail(album, NEOCOG_ERROR_ARGUMENT,
                     "the name is empty, not UTF-8, or longer than %d bytes; give another",
                     NCG_MAX_NAME_BYTES);
        return 0;
    }
    ncg_name room;
    const char *normal = ncg_normal_name(name, &room);
    ncg_check_name(album->context, name);
    return ncg_sql(album, "INSERT INTO people (name) VALUES (?1)", ncg_text(normal)).id;
}

int64_t ncg_name_checksum(const char *name)
{
    ncg_name room;
    const char *normal = ncg_normal_name(name, &room);
    return ncg_crc32(0, normal, strlen(normal));
}

void ncg_need_group(neocog_album *album, int64_t group)
{
    if (!ncg_sql(album, "SELECT 1 FROM faces WHERE group_id = ?1 AND present = 1",
                 ncg_integer(group))
             .value) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA,
                     "it has no group %lld; `neocog album people` lists the groups",
                     (long long)group);
    }
}

void ncg_need_face(neocog_album *album, int64_t face)
{
    if (!ncg_sql(album, "SELECT present AND state <=" SQL_IGNORED "FROM faces WHERE id = ?1",
                 ncg_integer(face))
             .value) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA,
                     "it has no face %lld; `neocog album faces` lists the faces", (long long)face);
    }
}
