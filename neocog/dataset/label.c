#include "neocog/dataset/label.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "neocog/dataset/kind.h"

#define DIGITS "0123456789"

/* POSIX would take \d for the letter d, and match nothing that was meant. */
static void spell_out_digits(const char *text, ncg_buffer *spelled)
{
    int depth = 0;
    ncg_buffer_reserve(spelled, 0);
    for (const char *at = text; *at; at++) {
        if (at[0] == '\\' && at[1] == 'd') {
            ncg_buffer_printf(spelled, depth > 0 ? "0-9" : "[0-9]");
            at++;
        } else if (at[0] == '\\' && at[1] == 'D' && depth == 0) {
            ncg_buffer_printf(spelled, "[^0-9]");
            at++;
        } else if (at[0] == '\\' && at[1] == 'w' && depth > 0) {
            ncg_buffer_printf(spelled, "[:alnum:]_");
            at++;
        } else if (at[0] == '\\' && at[1] != '\0' && depth == 0) {
            ncg_buffer_add(spelled, at++, 2);
        } else {
            depth += (*at == '[') - (*at == ']' && depth > 0);
            ncg_buffer_add(spelled, at, 1);
        }
    }
}

neocog_status ncg_compile_label_pattern(const char *text, regex_t *pattern, ncg_error *error)
{
    ncg_buffer spelled = {0};
    spell_out_digits(text, &spelled);
    int code = spelled.failed ? REG_ESPACE : regcomp(pattern, (char *)spelled.data, REG_EXTENDED);
    ncg_buffer_release(&spelled);
    if (code == REG_ESPACE) {
        return ncg_fail_memory(error);
    }
    if (code != 0) {
        char reason[128];
        regerror(code, pattern, reason, sizeof reason);
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "the label pattern %s: %s; give an extended POSIX expression whose group "
                        "is the person, such as ^([^_]+)_",
                        text, reason);
    }
    return NEOCOG_OK;
}

static size_t drop_trailing(const char *text, size_t length, const char *characters)
{
    while (length > 0 && strchr(characters, text[length - 1])) {
        length--;
    }
    return length;
}

static bool is_letter(char byte)
{
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || (byte & 0x80) != 0;
}

/* Are the text's first `length` bytes one of the words, in any letter case? `words` is "a|b|c". */
static bool is_one_of(const char *text, size_t length, const char *words)
{
    for (size_t span; *words; words += span + (words[span] == '|')) {
        span = strcspn(words, "|");
        if (span == length && strncasecmp(text, words, length) == 0) {
            return true;
        }
    }
    return false;
}

/* A word after which a number counts people, not pictures. */
static bool means_anyone(const char *text, size_t length)
{
    return is_one_of(text, length, "subject|person|user|student|employee|participant|id");
}

/* In "subject01.happy" and "s7.left.png" a word after the number tells the pictures apart, so the
 * number is part of the person. Returns the length up to that word's dot, or 0. */
static size_t numbered_person_length(const char *name)
{
    size_t letters = 0;
    while (is_letter(name[letters])) {
        letters++;
    }
    size_t number = letters + (means_anyone(name, letters) ? strspn(name + letters, " _-") : 0);
    size_t length = number + strspn(name + number, DIGITS);
    if (letters == 0 || length == number || name[length] != '.' || !is_letter(name[length + 1])) {
        return 0;
    }
    char ending[16];
    size_t word = strcspn(name + length + 1, "._-~ ");
    snprintf(ending, sizeof ending, ".%.*s", (int)word, name + length + 1);
    bool extension = ncg_named_as_picture(ending) ||
                     is_one_of(name + length + 1, word, "dat|bin|img|raw|tmp|bak|txt|download");
    return extension ? 0 : length;
}

/* "ana.jpg", "ana2.jpg", "ana_02.jpg" and "ana (2).jpg" are all ana; "12.jpg" is 12, and
 * "person12.jpg" is person12. */
static size_t stem_length(const char *name)
{
    size_t numbered = numbered_person_length(name);
    if (numbered > 0) {
        return numbered;
    }
    const char *dot = strrchr(name, '.');
    size_t stem = dot ? (size_t)(dot - name) : strlen(name);
    size_t bracketed = stem > 0 && name[stem - 1] == ')';
    size_t number = drop_trailing(name, stem - bracketed, DIGITS);
    if (number == stem - bracketed || number == 0 || (bracketed && name[number - 1] != '(')) {
        return stem;
    }
    size_t length = drop_trailing(name, number - bracketed, " _-.#");
    return length > 0 && !means_anyone(name, length) ? length : stem;
}

/* Does the text begin as the shape does, in which 9 stands for a digit and x for a hex digit? */
static bool has_shape(const char *text, const char *shape)
{
    for (; *shape && *text; shape++, text++) {
        const char *allowed = *shape == '9' ? DIGITS : DIGITS "abcdefABCDEF";
        if (*shape == '9' || *shape == 'x' ? !strchr(allowed, *text) : *shape != *text) {
            return false;
        }
    }
    return *shape == '\0';
}

bool ncg_is_camera_name(const char *name)
{
    static const char prefixes[] =
        "IMG|IMG_E|IMGP|IMAG|_MG|CIMG|MVIMG|FB_IMG|DSC|_DSC|DSCF|DSCN|DCP|DCIM|PICT|PXL|GOPR|DJI|"
        "VID|image|images|photo|foto|picture|pic|scan|frame|capture|snapshot|vlcsnap|screenshot|"
        "screen shot|untitled|download|received|signal|snapchat|WhatsApp Image|Photo on";
    /* Those that could be a person's but for what follows; times; and a UUID. */
    static const char *const shapes[] = {
        "P9999999.",        "SAM_9999.",
        "WIN_99999999",     "WP_99999999",
        "20999999_999999",  "20999999-999999",
        "2099-99-99 99.99", "2099-99-99_99-99",
        "2099-99-99-99",    "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"};
    for (size_t i = 0; i < NCG_COUNT(shapes); i++) {
        if (has_shape(name, shapes[i])) {
            return true;
        }
    }
    return is_one_of(name, drop_trailing(name, strcspn(name, DIGITS "(."), " _-"), prefixes);
}

static bool capture(const regex_t *pattern, const char *text, const char **start, size_t *length)
{
    regmatch_t matches[10];
    if (regexec(pattern, text, NCG_COUNT(matches), matches, 0) != 0) {
        return false;
    }
    /* The first group that took part, or all of the match if there is no group. */
    for (size_t i = pattern->re_nsub > 0; i < NCG_COUNT(matches); i++) {
        if (matches[i].rm_eo > matches[i].rm_so) {
            *start = text + matches[i].rm_so;
            *length = (size_t)(matches[i].rm_eo - matches[i].rm_so);
            return true;
        }
    }
    return false;
}

/* Leaves only what the pattern captures of a path in UTF-8. */
static void keep_capture(const regex_t *pattern, ncg_buffer *label)
{
    char *path = (char *)label->data;
    const char *slash = strrchr(path, '/');
    const char *start = path;
    label->size = 0;
    if (!slash || !capture(pattern, slash + 1, &start, &label->size)) {
        capture(pattern, path, &start, &label->size);
    }
    memmove(path, start, label->size);
    path[label->size] = '\0';
}

const char *ncg_label_of(const char *path, const regex_t *pattern, ncg_buffer *label)
{
    size_t length = strchr(path, '/') ? strcspn(path, "/") : stem_length(path);
    label->size = 0;
    ncg_add_as_utf8(label, (const uint8_t *)path, pattern ? strlen(path) : length);
    if (pattern && !label->failed && label->size > 0) {
        keep_capture(pattern, label);
    }
    return label->failed || label->size == 0 || !label->data[0] ? NULL : (char *)label->data;
}
