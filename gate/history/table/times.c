#include "history/table/times.h"

#include "history/table/cells.h"
#include "model/units.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#define DAY 86400.0

static bool is_one_of(const char *heading, const char *const *words) {
    const size_t length = strcspn(heading, " _-([");
    for (; *words; words++) {
        if (strlen(*words) == length && strncasecmp(heading, *words, length) == 0)
            return true;
    }
    return false;
}

static bool names_time(const char *heading) {
    static const char *const words[] = {
        "t",   "ts",    "time",   "timestamp", "date", "datetime", "elapsed", "clock", "seconds",
        "sec", "epoch", "minute", "minutes",   "hour", "hours",    "day",     NULL};
    return is_one_of(heading, words);
}

static bool names_count(const char *heading) {
    static const char *const words[] = {"x",         "i",      "n",    "index", "run",   "build",
                                        "iteration", "sample", "step", "round", "night", "week",
                                        "month",     "year",   "row",  NULL};
    return is_one_of(heading, words);
}

// 20240301 is a date, but one such number alone could be anything.
static bool holds_stamps(const Table *table, size_t column) {
    size_t stamps = 0, plain = 0;
    VEC_EACH (row, &table->rows) {
        const char *cell = row->cells[column];
        Stamp stamp;
        double seconds;
        if (!stamp_parse(cell, &stamp))
            continue;
        if (cell[strspn(cell, "0123456789")])
            stamps++;
        else
            plain += stamp.date[0] >= 1900 && stamp.date[0] < 2200 && date_parse(cell, &seconds);
    }
    return 2 * stamps > table->rows.count || plain == table->rows.count;
}

static bool runs_one_way(const Table *table, size_t column) {
    bool rises = false, falls = false;
    double before = NAN, value;
    VEC_EACH (row, &table->rows) {
        CellNumber number;
        if (!cell_split_number(row->cells[column], &number) ||
            !cell_value(&number, cell_decimal_mark(&number) == ',' ? ',' : '.', &value))
            return false;
        rises |= value > before;
        falls |= value < before;
        before = value;
    }
    return rises != falls;
}

// The first column, unless that is plainly not the time and another one is.
static size_t default_column(Arena *arena, Table *table) {
    const char *first = table->headings.items[0];
    if (names_time(first) || names_count(first) || holds_stamps(table, 0))
        return 0;
    const bool could_be_time = runs_one_way(table, 0);
    for (size_t column = 1; column < table->headings.count; column++) {
        const char *heading = table->headings.items[column];
        const bool dated = (names_time(heading) || !could_be_time) && holds_stamps(table, column);
        if (!dated && (could_be_time || !names_time(heading) || !runs_one_way(table, column)))
            continue;
        const char *message =
            text_format(arena, "time was taken from \"%s\", not from the first column", heading);
        warnings_add(arena, &table->warnings,
                     (Warning){"time_column", message, "`--time COLUMN` chooses"});
        return column;
    }
    return 0;
}

static bool parse_stamps(const Table *table, const TimeColumn *times, Stamp *stamps, Error *error) {
    for (size_t row = 0; row < table->rows.count; row++) {
        const char **cells = table->rows.items[row].cells;
        Stamp clock;
        size_t column = times->first_column;
        bool fine =
            stamp_parse(cells[column], &stamps[row]) && stamps[row].has_date == stamps[0].has_date;
        if (fine && times->last_column > column) {
            fine = stamp_parse(cells[++column], &clock) && !clock.has_date;
            stamps[row].clock = clock.clock;
            stamps[row].offset = clock.offset;
        }
        if (!fine) {
            table_cell_error(table, row, column, "is not a date or a time like the others", error);
            return HINT(error, "write it as 2024-03-01 14:30:00, or remove the row");
        }
    }
    return true;
}

static bool settle_order(const Table *table, size_t column, const Stamp *stamps, DateOrder *order,
                         Error *error) {
    size_t unclear = SIZE_MAX;
    for (size_t row = 0; row < table->rows.count; row++) {
        const DateOrder own = stamps[row].order;
        if (own == DATE_ORDER_UNKNOWN && stamps[row].has_date && unclear == SIZE_MAX)
            unclear = row;
        if (own != DATE_ORDER_DMY && own != DATE_ORDER_MDY)
            continue;
        if (*order != DATE_ORDER_UNKNOWN && *order != own) {
            table_cell_error(table, row, column, "has its day and month the other way round",
                             error);
            return HINT(error, "write all dates in one order, best as 2024-03-01");
        }
        *order = own;
    }
    if (unclear == SIZE_MAX || *order != DATE_ORDER_UNKNOWN)
        return true;
    // Within one day, the order changes nothing.
    bool one_day = true;
    for (size_t row = 0; row < table->rows.count; row++)
        one_day &= memcmp(stamps[row].date, stamps[0].date, sizeof stamps[0].date) == 0;
    if (one_day) {
        *order = stamps[0].date[1] > 12 ? DATE_ORDER_MDY : DATE_ORDER_DMY;
        return true;
    }
    table_cell_error(table, unclear, column, "is ambiguous: the day or the month may come first",
                     error);
    return HINT(error, "pass `--date-order dmy`, `mdy` or `ymd`");
}

// A clock that runs past midnight starts again at zero.
static void unwrap_clock(double *values, size_t count) {
    size_t falls = 0, rises = 0;
    for (size_t row = 1; row < count; row++) {
        const double move = remainder(values[row] - values[row - 1], DAY);
        falls += move < 0;
        rises += move > 0;
    }
    const double direction = falls > rises ? -1 : 1;
    double days = 0;
    for (size_t row = 1; row < count; row++) {
        if (direction * (values[row] + days - values[row - 1]) < -DAY / 4)
            days += direction * DAY;
        values[row] += days;
    }
}

static void count_from_earliest(double *values, size_t count, double scale) {
    double earliest = values[0];
    for (size_t row = 0; row < count; row++)
        earliest = fmin(earliest, values[row]);
    for (size_t row = 0; row < count; row++)
        values[row] = (values[row] - earliest) * scale;
}

// A spreadsheet that has lost a column's format saves its dates as days since 1900.
static bool could_be_serial_dates(const TimeColumn *times, size_t count) {
    for (size_t row = 0; row < count; row++) {
        if (times->values[row] < 30000 || times->values[row] > 60000)
            return false;
    }
    return true;
}

static bool names_date(const char *heading) {
    static const char *const words[] = {"date", "datetime", "timestamp", "day", NULL};
    return is_one_of(heading, words);
}

static bool read_stamps(Arena *arena, Table *table, DateOrder order, TimeColumn *times,
                        Error *error) {
    const size_t count = table->rows.count, column = times->first_column;
    const char **cells = table->rows.items[0].cells;
    Stamp *stamps = ARENA_ARRAY(arena, Stamp, count), date, clock;
    if (column + 1 < table->headings.count && stamp_parse(cells[column], &date) &&
        !date.has_clock && stamp_parse(cells[column + 1], &clock) && !clock.has_date)
        times->last_column++;
    if (!parse_stamps(table, times, stamps, error) ||
        !settle_order(table, column, stamps, &order, error))
        return false;
    for (size_t row = 0; row < count; row++) {
        if (!stamp_seconds(&stamps[row], order, &times->values[row])) {
            table_cell_error(table, row, column, "is not a day in the calendar", error);
            return false;
        }
    }
    if (!stamps[0].has_date)
        unwrap_clock(times->values, count);
    if (stamps[0].two_fields)
        warnings_add(arena, &table->warnings,
                     (Warning){"clock_time", "times like 12:30 were read as hours and minutes",
                               "write minutes and seconds as 0:12:30"});
    count_from_earliest(times->values, count, 1);
    return true;
}

static const char *unit_of_plain_times(const TimeColumn *times) {
    if (names_count(times->name))
        return times->name;
    if (text_ends_with(times->name, "_min"))
        return "min";
    // Only a count since 1970 is this large.
    const double first = times->values[0];
    return first > 1e17 ? "ns" : first > 1e14 ? "us" : first > 1e11 ? "ms" : "s";
}

static bool read_plain(Arena *arena, Table *table, DecimalMark mark, TimeColumn *times,
                       Error *error) {
    const size_t column = times->first_column;
    NumberColumn numbers;
    if (!table_column_has_numbers(table, column)) {
        table_cell_error(table, 0, column, "is not a number of seconds, a clock time or a date",
                         error);
        return HINT(error, "name the column of times with `--time COLUMN`, or pass `--time rows`");
    }
    if (!table_numbers(arena, table, column, mark, &numbers, error))
        return false;
    for (size_t row = 0; row < table->rows.count; row++) {
        if (isnan(numbers.values[row])) {
            table_cell_error(table, row, column, "gives no time for its row", error);
            return HINT(error, "fill it in, or remove the row");
        }
    }
    times->values = numbers.values;
    const bool serial = !numbers.unit && could_be_serial_dates(times, table->rows.count);
    if (serial && names_date(times->name)) {
        count_from_earliest(times->values, table->rows.count, DAY);
        warnings_add(arena, &table->warnings,
                     (Warning){"serial_dates",
                               "the times were read as a spreadsheet's dates, in days",
                               "if they are seconds, add (s) to the heading"});
        return true;
    }
    if (serial && !names_count(times->name))
        warnings_add(arena, &table->warnings,
                     (Warning){"serial_dates",
                               "the times were read as seconds, but could be a spreadsheet's dates",
                               "head the column `date` if they are, or add (s) if not"});
    times->unit = numbers.unit ? numbers.unit : unit_of_plain_times(times);
    const Quantity one = quantity_in_base_units(1, times->unit);
    times->seconds = text_equal(one.unit, UNIT_SECONDS) ? one.value : 0;
    return true;
}

bool table_times(Arena *arena, Table *table, const char *choice, DateOrder order, DecimalMark mark,
                 TimeColumn *times, Error *error) {
    *times = (TimeColumn){
        ARENA_ARRAY(arena, double, table->rows.count), "row", "row", 0, SIZE_MAX, SIZE_MAX};
    size_t column = choice ? 0 : default_column(arena, table);
    while (choice && column < table->headings.count &&
           strcasecmp(table->headings.items[column], choice) != 0)
        column++;
    if (column < table->headings.count) {
        *times = (TimeColumn){times->values, table->headings.items[column], "s", 1, column, column};
        return holds_stamps(table, column) ? read_stamps(arena, table, order, times, error)
                                           : read_plain(arena, table, mark, times, error);
    }
    if (!text_equal(choice, "rows")) {
        error_set(error, ERROR_USAGE, "there is no column \"%s\"", choice ? choice : "");
        return HINT(error, "the columns are: %s", text_join(arena, &table->headings, ", "));
    }
    for (size_t row = 0; row < table->rows.count; row++)
        times->values[row] = (double)row;
    return true;
}
