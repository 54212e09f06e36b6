// Digests of code: what leaves them alone, what changes them, and damaged files.
#include "support/test.h"

#include "base/buffer.h"
#include "base/files.h"
#include "base/random.h"
#include "footprint/code.h"
#include "footprint/code/digest.h"
#include "footprint/code/jar.h"
#include "footprint/code/javascript.h"
#include "footprint/code/x86.h"
#include "proc/environment.h"
#include "proc/process.h"

#define ARM64_CC "aarch64-linux-gnu-gcc"
static const char *const compilers[] = {"cc", ARM64_CC};

static const char *build(const char *file, const char *source, const char *command) {
    ProcessSpec spec = {.environment = environment_inherited(test_arena), .dir = test_folder()};
    assert_ok(
        file_write(path_join(test_arena, spec.dir, file), source, strlen(source), test_error));
    VEC_PUSH(test_arena, &spec.arguments, "sh");
    VEC_PUSH(test_arena, &spec.arguments, "-c");
    VEC_PUSH(test_arena, &spec.arguments, command);
    ProcessOutcome outcome;
    assert_ok(process_run(test_arena, &spec, &outcome, test_error));
    require(process_succeeded(&outcome), "%s: %s", command, outcome.tail);
    return spec.dir;
}

static CodeParts parts_of_program(const char *compiler, const char *source) {
    const char *folder = build("a.c", source, text_format(test_arena, "%s a.c", compiler));
    CodeParts parts = {0};
    assert_ok(code_of_elf(test_arena, path_join(test_arena, folder, "a.out"), &(Strings){0}, &parts,
                          test_error));
    return parts;
}

// The parts that both have, with other digests.
static const char *changed(const CodeParts *before, const CodeParts *after) {
    Strings names = {0};
    VEC_EACH (old, before)
        VEC_EACH (part, after)
            if (text_equal(old->name, part->name) && old->digest != part->digest)
                VEC_PUSH(test_arena, &names, part->name);
    strings_sort(&names);
    return text_join(test_arena, &names, ", ");
}

static void expect_changed(const char *compiler, const char *source, const CodeParts *before,
                           const char *from, const char *to, const char *names) {
    assert_contains(source, from);
    CodeParts after = parts_of_program(compiler, text_replace(test_arena, source, from, to));
    const char *found = changed(before, &after);
    require(text_equal(found, names), "%s: `%s` changed \"%s\", not \"%s\"", compiler, to, found,
            names);
}

TEST(an_edit_changes_only_the_native_parts_that_hold_it) {
    const char *source = "int puts(const char *), rand(void); double scale(double);\n"
                         "const char *names[] = {\"alpha\", \"beta\"};\n"
                         "void early(void) { puts(\"early\"); }\n"
                         "void greet(void) { puts(\"hello world\"); }\n"
                         "double scale(double x) { return x * 1.25; }\n"
                         "int digit(int c) { return \"0123456789\"[c - 97]; }\n"
                         "void pick(int n) { switch (n) { case 0: early(); break;\n"
                         "  case 1: rand(); break; case 2: puts(names[n]); break;\n"
                         "  case 3: greet(); rand(); break; case 4: case 6: puts(0); } rand(); }\n"
                         "int main(void) { return 0; }\n";
    for (size_t i = 0; i < 2 * COUNT_OF(compilers); i++) {
        const char *compiler = text_format(test_arena, "%s -O1 -fno-inline%s", compilers[i / 2],
                                           i % 2 ? " -fno-pie -no-pie" : "");
        CodeParts before = parts_of_program(compiler, source);
        expect_changed(compiler, source, &before, "puts(\"early\");",
                       "puts(\"world\"); puts(\"all that follows has moved\"); scale(rand());",
                       "early");
        expect_changed(compiler, source, &before, "case 4: case 6:", "case 5: case 6:", "pick");
        expect_changed(compiler, source, &before, "1.25", "1.5", "scale");
        expect_changed(compiler, source, &before, "beta", "beto", "names");
        CodeParts after =
            parts_of_program(compiler, text_replace(test_arena, source, "789", "780"));
        // Its address may be taken less 97, in which case nobody is seen to refer to the text.
        const char *found = changed(&before, &after);
        require(strstr(found, "digit") || strstr(found, "unnamed data"), "changed: %s", found);
    }
}

// Each table is reached by its address alone, and the second starts like an empty string.
TEST(a_table_of_small_numbers_belongs_to_its_own_function) {
    const char *source =
        "asm(\".section .rodata; .Lfirst: .byte 1, 2; .Lsecond: .byte 0, 5, 9; .text\");\n"
        "extern __attribute__((visibility(\"hidden\"))) char first[] asm(\".Lfirst\"), second[] "
        "asm(\".Lsecond\");\n"
        "int one(int i) { return first[i]; } int two(int i) { return second[i]; }\n"
        "int main(void) { return 0; }\n";
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        CodeParts before = parts_of_program(compilers[i], source);
        expect_changed(compilers[i], source, &before, "5, 9", "6, 9", "one, two");
    }
}

static const char *arm64_program(int padding, const char *body) {
    return text_format(
        test_arena,
        "asm(\".section .rodata; .balign 8; .fill %d; .Ltext: .asciz \\\"hello\\\"; .data; .fill "
        "3000000, 1; "
        ".text;\"\n"
        "\".balign 4096; .type pad, @function; pad: .fill %d, 4, 0xd503201f; ret; .size pad, "
        ".-pad;\"\n"
        "\".type f, @function; f: %s; .size f, .-f\");\nint main(void) { return 0; }\n",
        8 * padding, padding, body);
}

TEST(an_arm64_page_is_followed_to_the_rest_of_its_address) {
    const char *bodies[] = {
        "adrp x0, .Ltext; fmov d0, x1; ccmp x1, 1, 0, eq; add x0, x0, :lo12:.Ltext; ret",
        "adrp x19, .Ltext; bl main; cbz x0, 1f; ret; 1: ldr x0, [x19, :lo12:.Ltext]; ret",
        "adrp x0, .Ltext; mov x20, x0; mov x0, 0; ldr x1, [x0, 8]; add x0, x20, :lo12:.Ltext; ret",
        "adrp x0, .Ltext; stp x1, x0, [sp]; bl main; ldr x3, [sp, 8]; add x0, x3, :lo12:.Ltext",
        "adrp x2, .Ltext; br x1; nop; add x0, x2, :lo12:.Ltext; ret",
        "adrp x0, .Ltext; .balign 16; 1: add x1, x0, :lo12:.Ltext; cbz x2, 1b; ret",
        // At the end of a page, the linker rewrites these.
        "adrp x0, .Ltext; str x1, [sp]; ldr x0, [x0, :lo12:.Ltext]; ret",
        "adrp x0, _end; str x1, [sp]; ldr x0, [x0, :lo12:_end]; adr x1, .Ltext; ret"};
    const char *compiler = ARM64_CC " -Wl,--fix-cortex-a53-843419";
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        const char *source = arm64_program(1, bodies[i]);
        CodeParts before = parts_of_program(compiler, source);
        CodeParts moved = parts_of_program(compiler, arm64_program(i % 2 ? 1022 : 1021, bodies[i]));
        require(text_equal(changed(&before, &moved), "pad (a.c)"), "%s changed %s", bodies[i],
                changed(&before, &moved));
        expect_changed(compiler, source, &before, "hello", "jello", "f (a.c)");
    }
    // A page that is lost from sight could stand for anything in the file.
    const char *source = arm64_program(
        1, "adrp x0, .Ltext; fmov d0, x0; mov x0, 0; fmov x1, d0; add x0, x1, :lo12:.Ltext");
    CodeParts before = parts_of_program(compiler, source);
    expect_changed(compiler, source, &before, "hello", "jello", "f (a.c), unnamed data");
}

TEST(an_arm64_offset_from_another_variable_names_what_lies_there) {
    const char *uses[] = {"ldr w0, [x1, 8]",  "add x0, x1, 8", "ldp w0, w2, [x1, 4]",
                          "ldur x0, [x1, 4]", "ldr q0, [x1]",  "ldr w0, [x1, 4]"};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        const char *source = text_format(
            test_arena,
            "long first = 1; int old = 2;\n"
            "int main(void) { asm(\"adrp x1, first; add x1, x1, :lo12:first; %s\"); }\n",
            uses[i]);
        CodeParts before = parts_of_program(ARM64_CC, source);
        expect_changed(ARM64_CC, source, &before, "old", "new",
                       i + 1 < COUNT_OF(uses) ? "main" : "");
    }
}

TEST(the_type_that_a_function_catches_is_part_of_it) {
    const char *compiler = "c++ -O1 -x c++";
    const char *source = "struct A {}; struct B {}; void (*call)();\n"
                         "extern \"C\" int other() { try { call(); } catch (A) { return 2; }\n"
                         "  catch (B) { return 3; } return 0; }\n"
                         "int main() { try { call(); } catch (A &) { return 1; } return 0; }\n";
    CodeParts before = parts_of_program(compiler, source);
    expect_changed(compiler, source, &before, "(A &)", "(B &)", "main");
    expect_changed(compiler, source, &before, "return 2;", "call(); call(); return 2;", "other");
}

TEST(instructions_have_their_lengths_and_addresses) {
    const struct {
        const char *bytes;
        size_t size;
        bool relative, branch;
    } cases[] = {
        {"\xf3\x0f\x1e\xfa", 4, false, false},              // endbr64
        {"\x48\x8d\x05....", 7, true, false},               // lea rax, [rip+]
        {"\x66\xc7\x05......", 9, true, false},             // mov word [rip+], imm
        {"\x48\xb8........", 10, false, false},             // movabs
        {"\x8b\x04\x85....", 7, false, false},              // mov eax, [rax*4+]
        {"\xf7\xc1....", 6, false, false},                  // test ecx, imm
        {"\xf7\xd9", 2, false, false},                      // neg ecx
        {"\x0f\x84....", 6, false, true},                   // je
        {"\xc5\xf8\x77", 3, false, false},                  // vzeroupper
        {"\xc4\xe3\x7d\x0f\x05.....", 10, true, false},     // vpalignr [rip+]
        {"\x62\xf1\x7c\x48\x10\x44\x24.", 8, false, false}, // vmovups zmm, [rsp+]
        {"\x66\x0f\x2f\x05....", 8, true, false},           // comisd [rip+]
        {"\xc5\xfb\x93\xc0", 4, false, false},              // kmovd
        {"\xf3\x48\x0f\x1e\xc8", 5, false, false},          // rdsspq
        {"\x62\xf3\x75\x22\x3f\x0d.....", 11, true, false}, // vpcmpb [rip+]
    };
    assert_ok(x86_load(test_error));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const uint8_t *bytes = (const uint8_t *)cases[i].bytes;
        X86Instruction instruction;
        assert_false(x86_decode(bytes, cases[i].size - 1, &instruction));
        assert_true(x86_decode(bytes, cases[i].size, &instruction));
        assert_int_equal(instruction.size, cases[i].size);
        assert_int_equal(instruction.relative_displacement, cases[i].relative);
        assert_int_equal(instruction.branch, cases[i].branch);
    }
}

static const char *normalised_source_of(const char *source) {
    const char *normalised_source = javascript_normalised_source(test_arena, test_bytes(source));
    Buffer kept = {.arena = test_arena};
    for (size_t i = 0; source[i]; i++)
        if (normalised_source[i])
            buffer_add_char(&kept, normalised_source[i]);
    return buffer_text(&kept);
}

TEST(javascript_loses_its_comments_and_nothing_else) {
    const char *cases[][2] = {
        {"// a\nf( 1, /* b */ 2 );  // c\n", "f(1,2);"},
        {"return /*\n*/ x", "return\nx"},
        {"a = b / c; // d / e", "a = b / c;"},
        {"a = `x ${ {b: '}'}.b /* c */ } // y`; // d", "a = `x ${{b: '}'}.b} // y`;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(normalised_source_of(cases[i][0]), cases[i][1]);
    const char *whole[] = {
        "a = 'http://x' + \"\\\"/* y */\"",
        "a = /[/]\\/*/.test(b) + 1 /1",
        "if (a) /[/*]/.test(b)\nc() /* d */",
        "return /'/.test('//')",
        "a\n/ 2 + '/' + '//b'",
    };
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        assert_string_equal(normalised_source_of(whole[i]), whole[i]);
}

static Bytes damaged(Random *random, Bytes file) {
    size_t size = random_below(random, 8) ? file.size : random_below(random, file.size) + 1;
    Bytes copy = {arena_copy(test_arena, file.data, size), size};
    for (int i = 0; i < 4; i++)
        copy.data[random_below(random, size)] = (char)random_next(random);
    return copy;
}

static Bytes content_of(const char *folder, const char *name) {
    Bytes content;
    assert_true(map_file(test_arena, path_join(test_arena, folder, name), &content));
    return content;
}

static CodeParts parts_of_class(Bytes content) {
    CodeParts parts = {0};
    const char *name;
    assert_ok(code_of_class(test_arena, content, &name, &parts, test_error));
    assert_string_equal(name, "A");
    return parts;
}

// Each version is compiled in one JVM, which is slow to start.
TEST(a_method_keeps_its_digest_when_the_pool_grows_and_damage_is_refused) {
    const char *source =
        "class A { @Deprecated(since = \"1\") Object early() { return new String[] {/**/}; }\n"
        "  String late(int n) { switch (n) { case 1: return \"x\"; case 2: n += 999; default: }\n"
        "    try { return \"y\" + n; } catch (Error e) { return null; } } }\n";
    const char *folder =
        build("A.java", source,
              "mkdir 0 1 2 && cp A.java 0 && sed \"s|/\\*\\*/|$(seq -f '\"%g\"' -s, 300)|\" A.java "
              ">1/A.java"
              " && sed 's/\"y\"/\"z\"/; s/\"1\"/\"2\"/' A.java >2/A.java && echo '"
              "class All { public static void main(String[] a) { for (String n : a) "
              "com.sun.tools.javac.Main.compile(new String[] {n + \"/A.java\"}); "
              "java.util.spi.ToolProvider.findFirst(\"jar\").get().run(System.out, System.err, "
              "\"cfM\", \"a.jar\", \"0/A.class\"); } }' >All.java"
              " && java -XX:TieredStopAtLevel=1 All.java 0 1 2");
    Bytes plain = content_of(folder, "0/A.class"), jar = content_of(folder, "a.jar"), unpacked;
    CodeParts before = parts_of_class(plain);
    CodeParts grown = parts_of_class(content_of(folder, "1/A.class"));
    CodeParts edited = parts_of_class(content_of(folder, "2/A.class"));
    assert_string_equal(changed(&before, &grown), "A.early()Ljava/lang/Object;");
    assert_contains(changed(&before, &edited), "A.late(I)");
    assert_contains(changed(&before, &edited), "the declaration of A.early");

    JarEntries entries = {0};
    assert_true(jar_list(test_arena, jar, &entries) && entries.count == 1);
    assert_true(jar_unpack(test_arena, entries.items, &unpacked) && unpacked.size == plain.size);
    assert_memory_equal(unpacked.data, plain.data, plain.size);

    Random random = {1};
    size_t refused = 0;
    for (int i = 0; i < 1000; i++) {
        const char *name;
        entries.count = 0;
        refused +=
            !code_of_class(test_arena, damaged(&random, plain), &name, &(CodeParts){0}, test_error);
        if (jar_list(test_arena, damaged(&random, jar), &entries) && entries.count > 0)
            refused += !jar_unpack(test_arena, entries.items, &unpacked);
    }
    assert_in_range(refused, 500, 2000);
}

static void read_damaged_library(const char *compiler) {
    const char *folder =
        build("a.c", "const char *a[] = {\"x\"}; int f(int n) { return *a[n]; }",
              text_format(test_arena, "%s -shared -fPIC -Wl,-z,noseparate-code,-z,norelro a.c",
                          compiler));
    Bytes plain = content_of(folder, "a.out");
    const char *path = path_join(test_arena, folder, "damaged");
    Random random = {2};
    size_t refused = 0;
    for (int i = 0; i < 1000; i++) {
        Arena arena = {0};
        Bytes copy = damaged(&random, plain);
        assert_ok(file_write(path, copy.data, copy.size, test_error));
        refused += !code_of_elf(&arena, path, &(Strings){0}, &(CodeParts){0}, test_error);
        arena_free(&arena);
    }
    assert_in_range(refused, 50, 950);
}

TEST(a_damaged_elf_file_is_read_or_refused) {
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        read_damaged_library(compilers[i]);
}

TEST(an_arms_own_folder_reads_the_same_in_every_arm) {
    Strings base = {0}, candidate = {0};
    VEC_PUSH(test_arena, &base, "/s/base/tree");
    VEC_PUSH(test_arena, &candidate, "/s/cand/tree");
    uint64_t digest = digest_content(HASH_START, "#!/s/base/tree/a", 16, &base);
    assert_true(digest == digest_content(HASH_START, "#!/s/cand/tree/a", 16, &candidate));
    assert_true(digest != digest_content(HASH_START, "#!/s/cand/tree/b", 16, &candidate));
    assert_true(digest != digest_content(HASH_START, "#!/s/base/tree/a", 16, &candidate));
}

RUN_TESTS(CASE(an_edit_changes_only_the_native_parts_that_hold_it),
          CASE(a_table_of_small_numbers_belongs_to_its_own_function),
          CASE(an_arm64_page_is_followed_to_the_rest_of_its_address),
          CASE(an_arm64_offset_from_another_variable_names_what_lies_there),
          CASE(the_type_that_a_function_catches_is_part_of_it),
          CASE(instructions_have_their_lengths_and_addresses),
          CASE(javascript_loses_its_comments_and_nothing_else),
          CASE(a_method_keeps_its_digest_when_the_pool_grows_and_damage_is_refused),
          CASE(a_damaged_elf_file_is_read_or_refused),
          CASE(an_arms_own_folder_reads_the_same_in_every_arm))
