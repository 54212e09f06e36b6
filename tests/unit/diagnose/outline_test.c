#include "support/test.h"

#include "base/buffer.h"
#include "base/random.h"
#include "diagnose/source/outline.h"

// "name:first-last" for each function, and "=name" for each constant.
static const char *outline_text(const char *file, const char *text) {
    Outline outline = outline_read(test_arena, syntax_of_file(file), text);
    Buffer out = {.arena = test_arena};
    VEC_EACH (found, &outline.definitions) {
        if (found->is_function)
            buffer_format(&out, "%s:%d-%d ", found->name, found->first_line, found->last_line);
        else
            buffer_format(&out, "=%s ", found->name);
    }
    return text_trim(buffer_text(&out));
}

static bool differ(const char *file, const char *before, const char *after) {
    Outline first = outline_read(test_arena, syntax_of_file(file), before);
    Outline second = outline_read(test_arena, syntax_of_file(file), after);
    const Definition *left = outline_find(&first, "f", 0), *right = outline_find(&second, "f", 0);
    require(left && right, "there is no function f");
    return left->digest != right->digest;
}

TEST(c_and_cpp) {
    assert_string_equal(outline_text("a.cc", "#define OPEN {\n"
                                             "static const int table[2] = {1, 2};\n"
                                             "int declared(int);\n"
                                             "__attribute__((noinline)) int f(int x)\n"
                                             "{ if (x) { g('}', \"}\"); } // }\n"
                                             "}\n"
                                             "Cart::Cart() : a(1), b(2) {}\n"
                                             "auto Cart::total() const noexcept -> int { }\n"),
                        "=OPEN =table f:4-6 Cart:7-7 total:8-8");
}

TEST(java) {
    const char *text = "package com.shop;\n"
                       "class Cart {\n"
                       "  static final int LIMIT = 3;\n"
                       "  @Timed(unit = 1)\n"
                       "  int total(int[] a) throws A, B {\n"
                       "    return new Sum(a) { int get() { return 1; } }.get();\n"
                       "  }\n"
                       "}\n";
    assert_string_equal(outline_text("Cart.java", text), "=LIMIT total:4-7 get:6-6");
    assert_string_equal(outline_read(test_arena, SYNTAX_C, text).classes.items[0], "com/shop/Cart");
}

TEST(javascript) {
    assert_string_equal(outline_text("a.mjs", "const SIZE = 3\n"
                                              "const twice = x => x * 2\n"
                                              "setUp(/[{]/)\n"
                                              "if (SIZE) { run(`\n{`) }\n"
                                              "const api = { get: async (a) => { }, put(b) { } };\n"
                                              "export function main() {\n}\n"),
                        "=SIZE twice:2-2 get:6-6 put:6-6 main:7-8");
}

TEST(go_and_rust) {
    assert_string_equal(outline_text("a.go", "func (c *Cart) Total(a int) (int, error) {\n"
                                             "  if ok(a) { }\n}\n"),
                        "Total:1-3");
    assert_string_equal(outline_text("a.rs", "pub fn first<'a>(s: &'a str) -> &'a str {\n"
                                             "  match f(s) { _ => '{' }\n}\n"),
                        "first:1-3");
}

TEST(python) {
    assert_string_equal(outline_text("a.py", "LIMIT: int = 3\n"
                                             "class Cart:\n"
                                             "    @cached\n"
                                             "    async def total(self,\n"
                                             "  a=1):\n"
                                             "        text = '''\n"
                                             "def no(): pass'''\n"
                                             "# comment\n"
                                             "        def inner(): return 1\n"
                                             "run(Cart())\n"),
                        "=LIMIT total:3-9 inner:9-9");
}

TEST(only_code_counts_as_a_difference) {
    assert_false(differ("a.c", "int f() { return 1; }", "\n\nint f()\n{\n /* one */ return 1;\n}"));
    assert_true(differ("a.c", "int f() { return 1; }", "int f() { return 2; }"));
    assert_true(differ("a.c", "int f() { g(\"a // b\"); }", "int f() { g(\"a // c\"); }"));
    assert_true(differ("A.java", "void f() { }", "synchronized void f() { }"));
    assert_false(differ("a.py", "def f():\n  g()\n", "def f():\n  'Calls g.'\n  g()  # once\n"));
    assert_true(differ("a.py", "def f():\n for x in y:\n  g()\n h()\n",
                       "def f():\n for x in y:\n  g()\n  h()\n"));
    assert_true(differ("a.py", "@cache\ndef f(): pass\n", "def f(): pass\n"));
}

TEST(a_parameter_or_local_hides_a_constant) {
    Outline outline =
        outline_read(test_arena, SYNTAX_PYTHON, "def f(a):\n  b = a + c\n  return b\n");
    assert_false(outline_mentions(&outline, outline.definitions.items, "a"));
    assert_false(outline_mentions(&outline, outline.definitions.items, "b"));
    assert_true(outline_mentions(&outline, outline.definitions.items, "c"));
}

TEST(any_text_gives_definitions_within_it) {
    static const char *const pieces[] = {
        "(", ")", "{",  "}", "[",  "]", "\n", " ", "f", "def ",    "fn ",      "=",      "=>", ":",
        ";", "'", "\"", "`", "\\", "/", "*",  "#", "@", "define ", "package ", "class ", ".",  ","};
    Random random = {3};
    for (int trial = 0; trial < 4000; trial++) {
        Buffer text = {.arena = test_arena};
        for (size_t count = random_below(&random, 40); count > 0; count--)
            buffer_add(&text, pieces[random_below(&random, COUNT_OF(pieces))]);
        Syntax syntax = (Syntax)(SYNTAX_C + trial % 4);
        Outline outline =
            outline_read(test_arena, syntax, text_copy(test_arena, buffer_text(&text)));
        VEC_EACH (found, &outline.definitions)
            assert_true(found->first < found->end && found->end <= outline.tokens.count);
    }
}

RUN_TESTS(CASE(c_and_cpp), CASE(java), CASE(javascript), CASE(go_and_rust), CASE(python),
          CASE(only_code_counts_as_a_difference), CASE(a_parameter_or_local_hides_a_constant),
          CASE(any_text_gives_definitions_within_it))
