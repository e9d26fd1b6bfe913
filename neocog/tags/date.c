#include <string.h>

#include "neocog/tags/embedded.h"

bool ncg_take_date(const char *text, size_t size, char date[NCG_DATE_BYTES])
{
    /* A camera whose clock was never set writes zeros or blanks. */
    static const struct {
        size_t at, digits;
        int least, most;
    } parts[] = {{0, 4, 1800, 2999}, {5, 2, 1, 12},  {8, 2, 1, 31},
                 {11, 2, 0, 23},     {14, 2, 0, 59}, {17, 2, 0, 60}};
    char taken[NCG_DATE_BYTES] = "0000-01-01T00:00:00";
    for (size_t i = 0; i < NCG_COUNT(parts); i++) {
        size_t at = parts[i].at;
        size_t end = at;
        int value = 0;
        for (; end < NCG_MIN(size, at + parts[i].digits) && text[end] >= '0' && text[end] <= '9';
             end++) {
            value = 10 * value + text[end] - '0';
        }
        if (end < at + parts[i].digits || value < parts[i].least || value > parts[i].most) {
            if (i == 0) {
                return false;
            }
            break;
        }
        memcpy(taken + at, text + at, parts[i].digits);
        /* After the minutes may come a time zone. */
        if (end == size || !strchr(i < 3 ? "-:T " : ":", text[end])) {
            break;
        }
    }
    memcpy(date, taken, sizeof taken);
    return true;
}
