/* The file has a section of people, and one for each photo:
 *
 *     [Contacts2]
 *     8e62398ebda8c1a5=Ana;;
 *     [IMG_4104.JPG]
 *     faces=rect64(3f845bcb59418507),8e62398ebda8c1a5;rect64(...),...
 *
 * A rectangle is its left, top, right and bottom in 16 bits each, without leading zeros. */
#include "neocog/tags/picasa.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "neocog/dataset/name.h"

bool ncg_picasa_path(const char *photo, int spelling, char path[PATH_MAX])
{
    const char *slash = strrchr(photo, '/');
    return snprintf(path, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - photo) : 0, photo,
                    spelling == 0 ? ".picasa.ini" : "Picasa.ini") < PATH_MAX;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\r\n");
    return line + strspn(line, "\r\n");
}

/* The value of a key, which goes on to the end of its line; NULL if there is none. Windows takes
 * file names in any letter case. */
static const char *value_of(const char *text, const char *section, const char *key, size_t length)
{
    size_t section_length = strlen(section);
    bool inside = false;
    for (const char *line = text; *line; line = next_line(line)) {
        if (*line == '[') {
            inside = strncasecmp(line + 1, section, section_length) == 0 &&
                     line[1 + section_length] == ']';
        } else if (inside && strncmp(line, key, length) == 0 && line[length] == '=') {
            return line + length + 1;
        }
    }
    return NULL;
}

static double edge(uint64_t rectangle, int place)
{
    return (double)(rectangle >> (48 - 16 * place) & 0xffff) / 0xffff;
}

void ncg_read_picasa(const char *text, const char *photo, ncg_picasa_fn callback, void *user)
{
    enum { MAX_FACES = 1000 };
    static const char opening[] = "rect64(";
    const char *slash = strrchr(photo, '/');
    const char *face = value_of(text, slash ? slash + 1 : photo, "faces", strlen("faces"));
    for (int i = 0; face && i < MAX_FACES && strncmp(face, opening, strlen(opening)) == 0; i++) {
        char *end;
        uint64_t rectangle = strtoull(face + strlen(opening), &end, 16);
        if (strncmp(end, "),", 2) != 0) {
            return;
        }
        const char *contact = end + 2;
        size_t length = strcspn(contact, ";\r\n");
        const char *entry = value_of(text, "Contacts2", contact, length);
        size_t name_length = entry ? strcspn(entry, ";\r\n") : 0;
        if (name_length > 0 && name_length <= NCG_MAX_NAME_BYTES) {
            ncg_name name;
            snprintf(name.text, sizeof name.text, "%.*s", (int)name_length, entry);
            callback(user, name.text,
                     (ncg_area){edge(rectangle, 0), edge(rectangle, 1), edge(rectangle, 2),
                                edge(rectangle, 3)});
        }
        face = contact[length] == ';' ? contact + length + 1 : NULL;
    }
}
