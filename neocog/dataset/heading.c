/* A heading is cut into words, each word is looked up, and the kinds of word that it holds decide.
 */
#include "neocog/dataset/heading.h"

#include <string.h>

#include "base/memory.h"

enum {
    WORD_NAME = 1 << 0,
    WORD_PERSON = 1 << 1,
    WORD_ROLE = 1 << 2,
    WORD_FULL = 1 << 3,
    WORD_PART = 1 << 4,
    WORD_CLASS = 1 << 5,
    WORD_NUMBER = 1 << 6,
    WORD_OTHER = 1 << 7,
    WORD_FILLER = 1 << 8,
    WORD_PLACE = 1 << 9, /* what follows does not count, as in "Person in photo" */
    WORD_UNKNOWN = 1 << 10
};

enum { MAX_WORD_BYTES = 16 };

static const struct {
    int kind;
    const char *words; /* each between spaces */
} vocabulary[] = {
    {WORD_NAME, " name names nome nombre nom naam namn navn "},
    {WORD_PERSON, " person people who identity pessoa persona personne persoon "},
    {WORD_ROLE, " label subject student pupil child employee staff member participant patient "
                "player aluno "},
    {WORD_FULL, " full display completo complet "},
    {WORD_FULL | WORD_NAME, " fullname personname "},
    {WORD_PART, " first last given family middle firstname lastname surname forename vorname "
                "nachname prénom sobrenome apellido apellidos cognome "},
    {WORD_CLASS, " class "},
    {WORD_NUMBER, " id no nr number "},
    {WORD_OTHER, " file filename path folder url photo picture image img foto year date time age "
                 "sex gender email note notes comment comments source split set camera score "
                 "error width height xmin ymin xmax ymax index "},
    {WORD_FILLER, " of the s de do "},
    {WORD_PLACE, " in on "},
};

static bool is_upper(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static bool is_lower(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte & 0x80) != 0;
}

static int kind_of_word(const char *word, size_t length)
{
    if (length > MAX_WORD_BYTES) {
        return WORD_UNKNOWN;
    }
    char spaced[MAX_WORD_BYTES + 3] = " ";
    for (size_t i = 0; i < length; i++) {
        spaced[i + 1] = (char)(is_upper(word[i]) ? word[i] - 'A' + 'a' : word[i]);
    }
    spaced[length + 1] = ' ';
    for (size_t i = 0; i < NCG_COUNT(vocabulary); i++) {
        if (strstr(vocabulary[i].words, spaced)) {
            return vocabulary[i].kind;
        }
    }
    return WORD_UNKNOWN;
}

/* A word ends where its letters do, or before a capital, as in FullName. */
static int kinds_of_words(const char *text)
{
    int kinds = 0;
    for (const char *at = text; *at && !(kinds & WORD_PLACE);) {
        const char *word = at;
        while (is_upper(*at)) {
            at++;
        }
        while (is_lower(*at)) {
            at++;
        }
        if (at > word) {
            kinds |= kind_of_word(word, (size_t)(at - word));
        } else {
            kinds |= *at >= '0' && *at <= '9' ? WORD_UNKNOWN : 0;
            at++;
        }
    }
    return kinds;
}

ncg_heading ncg_read_heading(const char *text)
{
    int kinds = kinds_of_words(text);
    bool someone = kinds & (WORD_PERSON | WORD_ROLE);
    if (kinds & WORD_OTHER) {
        return NCG_HEADING_OTHER;
    }
    if (kinds & WORD_CLASS) {
        return NCG_HEADING_CLASS;
    }
    if (kinds & WORD_NUMBER) {
        return someone ? NCG_HEADING_PERSONS_NUMBER : NCG_HEADING_CLASS;
    }
    if (kinds & WORD_UNKNOWN) {
        return kinds & (WORD_NAME | WORD_PERSON) ? NCG_HEADING_SOMEONES_NAME : NCG_HEADING_UNKNOWN;
    }
    if (kinds & WORD_PART) {
        return NCG_HEADING_PART_OF_NAME;
    }
    if ((kinds & WORD_NAME) && (someone || (kinds & WORD_FULL))) {
        return NCG_HEADING_FULL_NAME;
    }
    if (kinds & (WORD_NAME | WORD_PERSON)) {
        return NCG_HEADING_NAME;
    }
    return someone ? NCG_HEADING_ROLE : NCG_HEADING_UNKNOWN;
}
