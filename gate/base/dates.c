#include "base/dates.h"

#include "base/attributes.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

typedef struct {
    const char *cursor;
    Stamp *stamp;
    int numbers[3], widths[3], count; // those that belong to the date
    int month;                        // from 1, when it was named
    char mark;                        // between the date's first two numbers
} Scanner;

static bool at_digit(const char *text) {
    return isdigit((unsigned char)*text);
}

static int digit_count(const char *text) {
    return (int)strspn(text, "0123456789");
}

static int take_digits(Scanner *scanner, int count) {
    int value = 0;
    for (int i = 0; i < count; i++)
        value = value * 10 + (*scanner->cursor++ - '0');
    return value;
}

static double take_fraction(Scanner *scanner) {
    double value = 0, weight = 0.1;
    if ((*scanner->cursor != '.' && *scanner->cursor != ',') || !at_digit(scanner->cursor + 1))
        return 0;
    for (scanner->cursor++; at_digit(scanner->cursor); scanner->cursor++) {
        value += weight * (*scanner->cursor - '0');
        weight /= 10;
    }
    return value;
}

static bool take_clock(Scanner *scanner) {
    int fields[3] = {0}, count = 0;
    for (;; scanner->cursor++) {
        const int width = digit_count(scanner->cursor);
        if (width > (count ? 2 : 6))
            return false;
        fields[count++] = take_digits(scanner, width);
        if (count == 3 || *scanner->cursor != ':' || !at_digit(scanner->cursor + 1))
            break;
    }
    const char *before = scanner->cursor;
    const double fraction = take_fraction(scanner);
    Stamp *stamp = scanner->stamp;
    stamp->has_clock = true;
    // A stopwatch's 12:30.5 is minutes and seconds.
    stamp->two_fields = count == 2 && scanner->cursor == before;
    if (count == 2 && !stamp->two_fields)
        stamp->clock = fields[0] * 60.0 + fields[1] + fraction;
    else
        stamp->clock = fields[0] * 3600.0 + fields[1] * 60.0 + fields[2] + fraction;
    return count > 1 && fields[1] < 60 && fields[2] <= 60;
}

static bool take_offset(Scanner *scanner) {
    const int sign = *scanner->cursor++ == '-' ? -1 : 1, width = digit_count(scanner->cursor);
    if (width < 1 || width == 3 || width > 4)
        return false;
    const int hours = take_digits(scanner, width == 4 ? 2 : width);
    scanner->cursor += *scanner->cursor == ':';
    const int minutes = digit_count(scanner->cursor) == 2 ? take_digits(scanner, 2) : 0;
    scanner->stamp->offset = sign * (hours * 3600.0 + minutes * 60.0);
    return hours <= 14 && minutes < 60;
}

static bool add_date_number(Scanner *scanner, int width) {
    if (scanner->count == 3 || width > 4)
        return false;
    scanner->widths[scanner->count] = width;
    scanner->numbers[scanner->count++] = take_digits(scanner, width);
    if (scanner->count == 1)
        scanner->mark = *scanner->cursor;
    return true;
}

static bool take_number(Scanner *scanner) {
    const int width = digit_count(scanner->cursor);
    Stamp *stamp = scanner->stamp;
    // A web server's log puts a colon between the year and the hour.
    const bool ends_date = width == 4 && scanner->month && scanner->count == 1;
    if (scanner->cursor[width] == ':' && !ends_date)
        return !stamp->has_clock && take_clock(scanner);
    if (width == 8 && scanner->count == 0)
        return add_date_number(scanner, 4) && add_date_number(scanner, 2) &&
               add_date_number(scanner, 2);
    if (width == 6 && scanner->count == 3 && !stamp->has_clock) {
        const int packed = take_digits(scanner, 6), hours = packed / 10000;
        const int minutes = packed / 100 % 100, seconds = packed % 100;
        stamp->has_clock = true;
        stamp->clock = hours * 3600.0 + minutes * 60.0 + seconds + take_fraction(scanner);
        return minutes < 60 && seconds <= 60;
    }
    return add_date_number(scanner, width);
}

// The place, from 1, of the name that `word` spells or shortens to three letters or more.
static int find_name(const char *word, size_t length, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strncasecmp(word, names[i], length) == 0 && (length >= 3 || !names[i][length]))
            return (int)i + 1;
    }
    return 0;
}

static bool take_word(Scanner *scanner) {
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const fillers[] = {
        "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "t",
        "z",      "utc",     "gmt",       "at",       "st",     "nd",       "rd",     "th"};
    static const char *const halves[] = {"am", "pm"};
    static const char *const zones[] = {"cet", "cest", "est", "edt", "mst",
                                        "mdt", "pst",  "pdt", "jst"};
    static const int zone_hours[] = {1, 2, -5, -4, -7, -6, -8, -7, 9};
    const char *word = scanner->cursor;
    while (isalpha((unsigned char)*scanner->cursor))
        scanner->cursor++;
    const size_t length = (size_t)(scanner->cursor - word);
    Stamp *stamp = scanner->stamp;
    int place = find_name(word, length, months, COUNT_OF(months));
    if (place && !scanner->month) {
        scanner->month = place;
    } else if ((place = find_name(word, length, halves, COUNT_OF(halves)))) {
        if (!stamp->has_clock || stamp->clock >= 13 * 3600)
            return false;
        stamp->clock += (place - 1 - (stamp->clock >= 12 * 3600)) * 12 * 3600.0;
        stamp->two_fields = false;
    } else if ((place = find_name(word, length, zones, COUNT_OF(zones)))) {
        stamp->offset = zone_hours[place - 1] * 3600.0;
    } else {
        return find_name(word, length, fillers, COUNT_OF(fillers)) != 0;
    }
    return true;
}

static void set_date(Stamp *stamp, int first, int second, int third, DateOrder order) {
    stamp->has_date = true;
    stamp->date[0] = first;
    stamp->date[1] = second;
    stamp->date[2] = third;
    stamp->order = order;
}

static DateOrder order_of(const Scanner *scanner) {
    const int *numbers = scanner->numbers;
    if (scanner->widths[0] == 4)
        return DATE_ORDER_YMD;
    if (scanner->mark == '.')
        return DATE_ORDER_DMY;
    if (scanner->widths[2] != 4 && scanner->mark == '-') // 24-03-01 may start with its year
        return DATE_ORDER_UNKNOWN;
    if (numbers[0] > 12)
        return DATE_ORDER_DMY;
    return numbers[1] > 12 ? DATE_ORDER_MDY : DATE_ORDER_UNKNOWN;
}

static bool assemble_date(const Scanner *scanner) {
    const int *numbers = scanner->numbers, *widths = scanner->widths;
    Stamp *stamp = scanner->stamp;
    if (scanner->month && scanner->count == 2) {
        const int year = widths[0] == 4 ? 0 : 1;
        set_date(stamp, numbers[year], scanner->month, numbers[1 - year], DATE_ORDER_YMD);
    } else if (scanner->month && scanner->count == 1 && widths[0] == 4) {
        set_date(stamp, numbers[0], scanner->month, 1, DATE_ORDER_YMD);
    } else if (scanner->month) {
        return false;
    } else if (scanner->count == 3 && widths[1] <= 2 && (widths[0] == 4 || widths[2] % 2 == 0)) {
        set_date(stamp, numbers[0], numbers[1], numbers[2], order_of(scanner));
    } else if (scanner->count == 2 && widths[0] == 4 && widths[1] == 2 && scanner->mark == '-') {
        set_date(stamp, numbers[0], numbers[1], 1, DATE_ORDER_YMD);
    } else {
        return scanner->count == 0 && stamp->has_clock;
    }
    stamp->two_fields = false;
    return stamp->clock <= 24 * 3600;
}

bool stamp_parse(const char *text, Stamp *stamp) {
    *stamp = (Stamp){0};
    Scanner scanner = {.cursor = text, .stamp = stamp};
    bool fine = true;
    while (fine && *scanner.cursor) {
        const char next = *scanner.cursor;
        if (at_digit(scanner.cursor))
            fine = take_number(&scanner);
        else if (isalpha((unsigned char)next))
            fine = take_word(&scanner);
        else if (stamp->has_clock && (next == '+' || next == '-'))
            fine = take_offset(&scanner);
        else if (strncmp(scanner.cursor, "\xE2\x80\xAF", 3) == 0) // the narrow space before "PM"
            scanner.cursor += 3;
        else
            fine = strchr(scanner.cursor++ == text ? "[" : " -/.,:_]", next) != NULL;
    }
    return fine && assemble_date(&scanner);
}

bool stamp_seconds(const Stamp *stamp, DateOrder order, double *seconds) {
    // Where the year, the month and the day stand.
    static const int places[][3] = {
        [DATE_ORDER_DMY] = {2, 1, 0}, [DATE_ORDER_MDY] = {2, 0, 1}, [DATE_ORDER_YMD] = {0, 1, 2}};
    *seconds = stamp->clock - stamp->offset;
    if (!stamp->has_date)
        return true;
    if (stamp->order != DATE_ORDER_UNKNOWN)
        order = stamp->order;
    if (order == DATE_ORDER_UNKNOWN)
        return false;
    const int year = stamp->date[places[order][0]], month = stamp->date[places[order][1]];
    const int day = stamp->date[places[order][2]];
    const int century = year >= 100 ? 0 : year >= 70 ? 1900 : 2000;
    struct tm fields = {.tm_year = century + year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *seconds += (double)timegm(&fields);
    return fields.tm_mon == month - 1 && fields.tm_mday == day;
}

bool date_parse(const char *text, double *seconds) {
    Stamp stamp;
    return text && stamp_parse(text, &stamp) && stamp.has_date &&
           stamp_seconds(&stamp, DATE_ORDER_UNKNOWN, seconds);
}
