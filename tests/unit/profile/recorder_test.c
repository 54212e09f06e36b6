// One real run under each agent that is too slow for the end-to-end tests to compare.
#include "footprint/code/symbol_name.h"
#include "support/test.h"

#include "base/files.h"
#include "base/random.h"
#include "profile/jvm_samples.h"
#include "profile/recorder.h"
#include "workspace/workspace.h"

#include <unistd.h>

typedef struct {
    Workspace workspace;
    Symbols symbols;
    Warnings warnings;
    Recorder recorder;
    ProcessOutcome outcome;
} Bench;

static Bench *bench_new(void) {
    // Before the sampler's thread, as in main: a fork could inherit a lock that the thread holds.
    assert_ok(process_init(test_error));
    Bench *bench = ARENA_NEW(test_arena, Bench);
    const char *tree = test_folder();
    bench->workspace = (Workspace){
        .arena = test_arena, .tree = tree, .tmp = tree, .root = path_absolute(test_arena, ".")};
    bench->symbols.arena = test_arena;
    bench->recorder = (Recorder){.arena = test_arena,
                                 .folder = path_join(test_arena, test_folder(), "with space"),
                                 .project = tree,
                                 .symbols = &bench->symbols,
                                 .warnings = &bench->warnings};
    return bench;
}

static void run(Bench *bench, const char *command) {
    Environment environment = recorder_environment(&bench->recorder, test_arena, (Environment){0});
    ProcessSpec spec;
    assert_ok(workspace_process_spec(test_arena, &bench->workspace, &environment,
                                     &(Command){.text = command}, COMMAND_SHELL, &spec,
                                     test_error));
    spec.keep_stdout = true;
    assert_ok(process_run(test_arena, &spec, &bench->outcome, test_error));
    require(process_succeeded(&bench->outcome), "%s failed: %s", command, bench->outcome.tail);
}

static Profile record(Bench *bench, const char *command) {
    Profile profile = profile_new(test_arena);
    assert_ok(recorder_begin(&bench->recorder, getpid(), test_error));
    run(bench, command);
    assert_ok(recorder_end(&bench->recorder, &profile, test_error));
    return profile;
}

// With its callees'; calls are the function's own.
static Cost cost_of(const Profile *profile, const char *function) {
    Cost sum = {0};
    bool *inside = ARENA_ARRAY(test_arena, bool, profile->nodes.count);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        ProfileNode node = profile->nodes.items[i];
        bool is_it = text_equal(profile->frames.items[node.frame].function, function);
        inside[i] = is_it || inside[node.parent];
        node.cost.calls *= is_it;
        if (inside[i])
            cost_add(&sum, node.cost);
    }
    return sum;
}

static void damage_repeatedly(Bytes sound) {
    Random random = {5};
    for (int trial = 0; trial < 40; trial++) {
        Arena arena = {0};
        Bytes damaged = {arena_copy(&arena, sound.data, sound.size), sound.size};
        Profile profile = profile_new(&arena);
        for (int i = 0; i < 20; i++)
            damaged.data[random_below(&random, sound.size)] = (char)random_next(&random);
        if (!jvm_read_samples(damaged, (SteadySpan){0}, &profile, test_error))
            assert_contains(test_error->message, "the JVM's profile is");
        damaged.size = 1 + random_below(&random, sound.size - 1);
        assert_false(jvm_read_samples(damaged, (SteadySpan){0}, &profile, test_error));
        arena_free(&arena);
    }
}

TEST(the_jvm_is_sampled_and_its_calls_are_timed) {
    Bench *bench = bench_new();
    record(bench, "javac -J-XX:TieredStopAtLevel=1 -d . {root}/fixtures/explain/Shapes.java && "
                  "java -cp . demo.Shapes");
    Recorder surveyed = bench->recorder;

    assert_ok(recorder_install(&bench->recorder, RECORD_SAMPLES, test_error));
    Profile sampled =
        record(bench, "java -cp . demo.Shapes && cp \"$PERFGATE_PROFILE_OUTPUT\"/*.jfr kept");
    assert_string_equal(bench->outcome.output.data, "120:2 1.5");
    assert_true(cost_of(&sampled, "demo.Shapes.spin").cpu > 0);
    assert_true(cost_of(&sampled, "demo.Shapes.nap").waiting > 0);
    Bytes file;
    assert_ok(file_read(test_arena, path_join(test_arena, bench->workspace.tree, "kept"), 16 * MIB,
                        &file, test_error));
    damage_repeatedly(file);

    bench->recorder = surveyed;
    assert_ok(recorder_install(&bench->recorder, RECORD_CALLS, test_error));
    Profile timed = record(bench, "java -cp . demo.Shapes");
    assert_string_equal(bench->outcome.output.data, "120:2 1.5");
    assert_near(cost_of(&timed, "demo.Shapes.factorial").calls, 5, 0);
    assert_near(cost_of(&timed, "demo.Shapes$Named.name").calls, 1, 0);
    assert_near(cost_of(&timed, "demo.Shapes$Named.half").calls, 1, 0);
    // The method that threw has been left.
    assert_true(cost_of(&timed, "demo.Shapes.refuse").cpu <
                cost_of(&timed, "demo.Shapes.spin").cpu);
    assert_true(cost_of(&timed, "demo.Shapes.nap").waiting > 0);
}

TEST(node_is_sampled) {
    Bench *bench = bench_new();
    assert_ok(recorder_install(&bench->recorder, RECORD_SAMPLES, test_error));
    Profile profile = record(bench, "node {root}/fixtures/explain/node/stages.js 200000");
    assert_true(cost_seconds(cost_of(&profile, "smooth")) > 0);
    assert_true(cost_seconds(cost_of(&profile, "analyse")) >
                cost_seconds(cost_of(&profile, "smooth")));
    VEC_EACH (frame, &profile.frames)
        if (text_equal(frame->function, "smooth"))
            assert_true(frame->line == 19 && text_ends_with(frame->file, "/node/stages.js"));
}

TEST(pythons_forked_children_and_threads_are_timed) {
    Bench *bench = bench_new();
    const char *program = "import os, threading\n"
                          "def work(): return sum(range(1000))\n"
                          "work()\n"
                          "if os.fork() == 0: work(); work(); os._exit(0)\n"
                          "os.wait()\n"
                          "threading.Thread(target=work).start()\n";
    assert_ok(file_write(path_join(test_arena, bench->workspace.tree, "a.py"), program,
                         strlen(program), test_error));
    assert_ok(recorder_install(&bench->recorder, RECORD_CALLS, test_error));
    Profile profile = record(bench, "/usr/bin/python3 a.py");
    assert_near(cost_of(&profile, "work").calls, 4, 0);
}

// Each program marks the steady load itself, as the service's driver would.
TEST(a_service_is_sampled_only_under_its_steady_load) {
    static const struct {
        const char *file, *command, *outside, *inside, *source;
    } programs[] = {
        {"a.py", "/usr/bin/python3 a.py", "outside", "inside",
         "import os, time\n"
         "def mark():\n"
         "    with open(os.environ['" STEADY_VARIABLE
         "'], 'a') as f: print(time.monotonic(), file=f)\n"
         "def outside(): time.sleep(0.05)\n"
         "def inside(): time.sleep(0.1)\n"
         "outside(); mark(); inside(); mark(); outside()\n"},
        {"a.js", "node a.js", "outside", "inside",
         "const now = () => Number(process.hrtime.bigint()) / 1e9;\n"
         "function spin(seconds) { for (const end = now() + seconds; now() < end;); }\n"
         "function mark() { require('fs').appendFileSync(process.env." STEADY_VARIABLE
         ", now() + '\\n'); }\n"
         "function outside() { spin(0.05); }\n"
         "function inside() { spin(0.2); }\n"
         "outside(); spin(0.02); mark(); inside(); mark(); spin(0.02); outside();\n"},
        {"a.c", "cc -g a.c && ./a.out", "outside", "inside",
         "#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\n"
         "double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return "
         "t.tv_sec + t.tv_nsec / 1e9; }\n"
         "void mark(void) { FILE *f = fopen(getenv(\"" STEADY_VARIABLE
         "\"), \"a\"); fprintf(f, \"%f\\n\", now()); fclose(f); }\n"
         "void spin(void) { for (volatile int i = 0; i < 50000000; i++); }\n"
         "void outside(void) { spin(); }\n"
         "void inside(void) { spin(); spin(); }\n"
         "int main(void) { outside(); mark(); inside(); mark(); outside(); }\n"},
        {"A.java", "java -XX:TieredStopAtLevel=1 A.java", "A.outside", "A.inside",
         "class A {\n"
         "  static void mark() throws Exception { Thread.sleep(50);\n"
         "    try (var f = new java.io.FileWriter(System.getenv(\"" STEADY_VARIABLE
         "\"), true)) { f.write(System.nanoTime() / 1e9 + \"\\n\"); }\n"
         "    Thread.sleep(50); }\n"
         "  static void outside() throws Exception { Thread.sleep(50); }\n"
         "  static void inside() throws Exception { Thread.sleep(50); }\n"
         "  public static void main(String[] words) throws Exception { outside(); mark(); "
         "inside(); mark(); outside(); } }\n"},
    };
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        Bench *bench = bench_new();
        bench->recorder.is_service = true;
        assert_ok(file_write(path_join(test_arena, bench->workspace.tree, programs[i].file),
                             programs[i].source, strlen(programs[i].source), test_error));
        assert_ok(recorder_install(&bench->recorder, RECORD_SAMPLES, test_error));
        Profile profile = record(bench, programs[i].command);
        require(cost_seconds(cost_of(&profile, programs[i].inside)) > 0 &&
                    cost_seconds(cost_of(&profile, programs[i].outside)) == 0,
                "%s is not sampled between its marks alone", programs[i].file);
    }
}

TEST(symbols_read_as_their_source_spells_them) {
    const char *const cases[][2] = {
        {"parse.constprop.0.isra.0", "parse"},
        {"parse.cold", "parse"},
        {"main.coldStart", "main.coldStart"},
        {"pow@@GLIBC_2.29", "pow"},
        {"_ZNK4shop4CartIiE5totalEi", "shop::Cart::total"},
        {"_Z4sortIiEvPT_", "sort"},
        {"_ZN4shop4CartltERKS0_", "shop::Cart::operator<"},
        {"_ZN4shop5total17h7916a818df555fc4E", "shop::total"},
        {"_ZStlsIcEvT_", "std::operator<<"},
        {"_ZN4shop13operator_costIiEEvT_", "shop::operator_cost"},
        {"_ZTVN4shop4CartE", "vtable for shop::Cart"},
        {"_ZN59_$LT$shop..Cart$LT$u8$GT$$u20$as$u20$core..fmt..Display$GT$3fmt17h7dd6c179c749f00aE",
         "<shop::Cart as core::fmt::Display>::fmt"},
        {"_RNvXs_CsbxQjNsTKZZh_4shopINtB4_4CarthENtNtCsgEmfK2I1SDS_4core3fmt7Display3fmt",
         "<shop::Cart as core::fmt::Display>::fmt"},
        {"_RINvCsbxQjNsTKZZh_4shop5applyFhEhEB2_.llvm.123", "shop::apply"},
        {"_RNCNvCsbxQjNsTKZZh_4shop4main0B3_", "shop::main::{closure#0}"},
        {"_Reset", "_Reset"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(symbol_readable_name(test_arena, cases[i][0]), cases[i][1]);
}

RUN_TESTS(CASE(the_jvm_is_sampled_and_its_calls_are_timed), CASE(node_is_sampled),
          CASE(pythons_forked_children_and_threads_are_timed),
          CASE(a_service_is_sampled_only_under_its_steady_load),
          CASE(symbols_read_as_their_source_spells_them))
