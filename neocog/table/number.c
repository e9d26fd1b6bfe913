/* Numbers as spreadsheets write them. strtod() knows neither their marks nor a decimal comma, and
 * would take most of the time of reading a table. */
#include <math.h>
#include <string.h>

#include "neocog/table/table.h"

enum { MAX_EXPONENT = 9999, EXACT_POWERS = 23 };

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Moves past the first of the words that stands at the cursor. */
static bool skip(const char **at, const char *const *words)
{
    for (; *words; words++) {
        if (**at == **words && strncmp(*at, *words, strlen(*words)) == 0) {
            *at += strlen(*words);
            return true;
        }
    }
    return false;
}

static const char *const MINUS[] = {"-", "\u2212", "\u2013", NULL};
static const char *const SPACES[] = {" ", "\u00a0", "\u202f", "\u2009", NULL};
static const char *const APOSTROPHES[] = {"'", "\u2019", NULL};
static const char *const CURRENCIES[] = {"$", "\u20ac", "\u00a3", "\u00a5", NULL};

typedef struct {
    uint64_t digits;
    long exponent;
} decimal_number;

/* Returns how many digits it read. Past the 18th they only count towards the size. */
static long read_digits(const char **cursor, decimal_number *number, bool in_fraction)
{
    const char *at = *cursor;
    uint64_t digits = number->digits;
    for (; is_digit(*at) && digits < UINT64_C(1000000000000000000); at++) {
        digits = 10 * digits + (uint64_t)(*at - '0');
    }
    number->digits = digits;
    number->exponent -= in_fraction ? at - *cursor : 0;
    for (; is_digit(*at); at++) {
        number->exponent += !in_fraction;
    }
    long count = at - *cursor;
    *cursor = at;
    return count;
}

/* Groups of three digits, each after a mark. */
static void read_thousands(const char **cursor, decimal_number *number, char decimal)
{
    const char *const other_mark[] = {decimal == '.' ? "," : ".", NULL};
    for (const char *at = *cursor;
         (skip(&at, other_mark) || skip(&at, SPACES) || skip(&at, APOSTROPHES)) &&
         is_digit(at[0]) && is_digit(at[1]) && is_digit(at[2]) && !is_digit(at[3]);
         *cursor = at) {
        read_digits(&at, number, false);
    }
}

static void read_exponent(const char **cursor, decimal_number *number)
{
    const char *at = *cursor + 1;
    long sign = *at == '-' ? -1 : 1;
    long power = 0;
    for (at += *at == '-' || *at == '+'; is_digit(*at); *cursor = ++at) {
        power = NCG_MIN(10 * power + (*at - '0'), (long)MAX_EXPONENT);
    }
    number->exponent += sign * power;
}

static double value_of(decimal_number number)
{
    static const double powers[EXACT_POWERS] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    long size = NCG_MAX(number.exponent, -number.exponent);
    double power = size < EXACT_POWERS ? powers[size] : pow(10, (double)size);
    double digits = (double)number.digits;
    return number.exponent < 0 ? digits / power : number.digits > 0 ? digits * power : 0;
}

static double read_number(const char *at, char decimal)
{
    bool negative = *at == '-';
    at += negative;
    if (!is_digit(*at)) {
        negative = negative || skip(&at, MINUS);
        at += !negative && *at == '+';
        if (skip(&at, CURRENCIES)) {
            skip(&at, SPACES);
            negative = negative || skip(&at, MINUS);
        }
    }
    decimal_number number = {0};
    bool begins_with_zero = *at == '0';
    long count = read_digits(&at, &number, false);
    if (*at && *at != decimal && count >= 1 && count <= 3 && !begins_with_zero) {
        read_thousands(&at, &number, decimal);
    }
    if (*at == decimal && (decimal == '.' || is_digit(at[1]))) {
        at++;
        count += read_digits(&at, &number, true);
    }
    if (*at == 'e' || *at == 'E') {
        read_exponent(&at, &number);
    }
    if (*at) {
        skip(&at, SPACES);
        if (!skip(&at, CURRENCIES) && *at == '%') {
            at++;
            number.exponent -= 2;
        }
    }
    if (*at || count == 0) {
        return NAN;
    }
    return negative ? -value_of(number) : value_of(number);
}

double ncg_cell_number(const char *cell, char decimal)
{
    if (decimal) {
        return read_number(cell, decimal);
    }
    double number = read_number(cell, '.');
    return number == read_number(cell, ',') ? number : NAN;
}
