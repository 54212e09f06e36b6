// What every unit test includes: cmocka, an arena and an error, and a few assertions.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Both are emptied after each test.
extern Arena *const test_arena;
extern Error *const test_error;

int test_clean_up(void **state);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_teardown(name, test_clean_up)
#define RUN_TESTS(...)                                                                             \
    int main(void) {                                                                               \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL) != 0;                      \
    }

// Unlike cmocka's own, these tell the static analyser that a failure does not return.
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_error(__VA_ARGS__);                                                              \
            print_error("\n");                                                                     \
            fail();                                                                                \
            abort();                                                                               \
        }                                                                                          \
    } while (0)
#define assert_ok(call) require(call, "%s failed: %s", #call, test_error->message)
#define assert_near(actual, expected, tolerance)                                                   \
    require(fabs((actual) - (expected)) <= (tolerance), "%s is %.17g, not %.17g", #actual,         \
            (double)(actual), (double)(expected))
#define assert_contains(text, part)                                                                \
    require(test_contains(text, part), "\"%s\" lacks \"%s\"", test_or_null(text), part)

bool test_contains(const char *text, const char *part);
const char *test_or_null(const char *text);

Bytes test_bytes(const char *text);

// A new empty folder that is removed after the test.
const char *test_folder(void);

// The path of a file of public test data, which is not part of the repository. Skips the test,
// saying so, when it is absent.
const char *test_shared_file(const char *name);
