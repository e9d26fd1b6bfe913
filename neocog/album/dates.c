#include <string.h>
#include <time.h>

#include "neocog/album/album.h"

static const char FORM[] = "0000-00-00T00:00:00";

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

int64_t ncg_date_number(const char *date)
{
    int64_t number = 0;
    size_t length = strlen(date);
    for (size_t i = 0; FORM[i]; i++) {
        if (FORM[i] == '0') {
            number = 10 * number + (i < length && is_digit(date[i]) ? date[i] - '0' : 0);
        }
    }
    return number;
}

/* Whether the calendar and the clock have it. */
static bool exists(const char *date)
{
    char whole[] = "0000-01-01T00:00:00";
    memcpy(whole, date, strnlen(date, strlen(whole)));
    struct tm parts = {0};
    const char *end = strptime(whole, "%Y-%m-%dT%H:%M:%S", &parts);
    int day = parts.tm_mday;
    timegm(&parts);
    return end && !*end && parts.tm_mday == day;
}

void ncg_read_date(neocog_album *album, const char *given, char date[NCG_DATE_BYTES])
{
    size_t length = strlen(given);
    bool sound = length < NCG_DATE_BYTES && length > 0 && FORM[length] != '0';
    memset(date, 0, NCG_DATE_BYTES);
    for (size_t i = 0; sound && i < length; i++) {
        date[i] = FORM[i] == 'T' && given[i] == ' ' ? 'T' : given[i];
        sound = FORM[i] == '0' ? is_digit(date[i]) : date[i] == FORM[i];
    }
    if (!sound || !exists(date)) {
        ncg_sql_fail(album, NEOCOG_ERROR_ARGUMENT,
                     "\"%s\" is not a date; write it as 2019-07-21, 2019-07 or 2019", given);
    }
}

void ncg_date_of_time(time_t time, char date[NCG_DATE_BYTES])
{
    struct tm parts;
    if (!localtime_r(&time, &parts) ||
        strftime(date, NCG_DATE_BYTES, "%Y-%m-%dT%H:%M:%S", &parts) != strlen(FORM)) {
        memcpy(date, "1970-01-01T00:00:00", NCG_DATE_BYTES);
    }
}
