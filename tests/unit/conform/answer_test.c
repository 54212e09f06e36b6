// From two answers to a class and the lines that differ.
#include "support/test.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/secrets.h"
#include "conform/answer.h"

static Answer printed_bytes(const char *output, size_t size) {
    return (Answer){
        .size = size, .hash = hash_bytes(HASH_START, output, size), .head = {(char *)output, size}};
}

static Answer printed(const char *output) {
    return printed_bytes(output, strlen(output));
}

static CaseResult classify(Answer reference, Answer candidate) {
    CaseResult result = {0};
    answers_classify(test_arena, &reference, &candidate, &result);
    return result;
}

TEST(every_pair_of_endings_has_its_class) {
    const Answer endings[] = {
        {.end = PROCESS_EXITED},
        {.end = PROCESS_EXITED, .code = 11},
        {.end = PROCESS_SIGNALLED, .code = 11},
        {.end = PROCESS_SIGNALLED, .code = 6},
        {.end = PROCESS_STOPPED, .stopped_by = STOP_CPU},
        {.end = PROCESS_STOPPED, .stopped_by = STOP_MEMORY},
        {.end = PROCESS_NOT_STARTED},
    };
    // A row for the reference, a column for the candidate. Lower case is unjudged.
    static const char *const classes[] = {"MDCCSSD", "DMCCSSD", "ddMDSSd", "ddDMSSd",
                                          "ssssSSs", "ssssSSs", "ddddSSd"};
    for (size_t row = 0; row < COUNT_OF(endings); row++) {
        for (size_t column = 0; column < COUNT_OF(endings); column++) {
            CaseResult result = classify(endings[row], endings[column]);
            char letter = (result.unjudged ? "mdcs" : "MDCS")[result.class];
            require(letter == classes[row][column], "%zu against %zu is %c", column, row, letter);
            assert_int_equal(result.stopped_by != STOP_NONE, result.class == CASE_STOPPED);
        }
    }
}

TEST(the_first_differing_lines_show_what_cannot_be_seen) {
    assert_string_equal(classify(printed("a\nb\nc\nd\n"), printed("a\nB\nc\nD\n")).detail,
                        "line 2:\n  reference: b\n  candidate: B");
    assert_contains(classify(printed("a\n"), printed("a")).detail, "candidate: a (no line end)");
    assert_contains(classify(printed("a\nb\n"), printed("a\n")).detail, "candidate: (end of");
    assert_contains(classify(printed("a\n"), printed("a\r\n")).detail, "candidate: a\\r");
    assert_contains(classify(printed("a\n"), printed("a \n")).detail, "ends with a space");
    assert_contains(classify(printed("\\t\n"), printed("\t\n")).detail,
                    "reference: \\\\t\n  candidate: \\t");
    assert_contains(classify(printed_bytes("a\0b", 3), printed_bytes("a\0c", 3)).detail, "a\\0c");
}

TEST(a_long_line_is_cut_around_the_difference_and_hides_secrets) {
    Buffer filler = {.arena = test_arena};
    buffer_repeat(&filler, 'x', 100000);
    const char *wide = buffer_text(&filler);
    secrets_remember("correct-horse-battery");
    const char *detail =
        classify(printed(text_format(test_arena, "%s one %s", wide, wide)),
                 printed(text_format(test_arena, "%s two %.66s correct-horse-battery", wide, wide)))
            .detail;
    assert_contains(detail, "x one x");
    assert_contains(detail, "x two x");
    assert_null(strstr(detail, "correct"));
    assert_in_range(strlen(detail), 1, 400);
}

TEST(output_beyond_what_was_kept_is_still_compared) {
    Answer one = printed("same start, one"), other = printed("same start, two"), again = one;
    one.head.size = other.head.size = 10;
    assert_contains(classify(one, other).detail, "after their first 10 bytes");
    assert_int_equal(classify(one, again).class, CASE_MATCH);
}

RUN_TESTS(CASE(every_pair_of_endings_has_its_class),
          CASE(the_first_differing_lines_show_what_cannot_be_seen),
          CASE(a_long_line_is_cut_around_the_difference_and_hides_secrets),
          CASE(output_beyond_what_was_kept_is_still_compared))
