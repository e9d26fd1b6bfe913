#include "neocog/dataset/label.h"

#include <string.h>

#include "neocog/base/text.h"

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

/* "ana.jpg", "ana2.jpg", "ana_02.jpg" and "ana (2).jpg" are all ana; "12.jpg" is 12. */
static size_t stem_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    size_t stem = dot ? (size_t)(dot - name) : strlen(name);
    size_t bracketed = stem > 0 && name[stem - 1] == ')';
    size_t number = drop_trailing(name, stem - bracketed, "0123456789");
    if (number == stem - bracketed || number == 0 || (bracketed && name[number - 1] != '(')) {
        return stem;
    }
    size_t length = drop_trailing(name, number - bracketed, " _-.#");
    return length > 0 ? length : stem;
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
