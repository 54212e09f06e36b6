#include "init/native.h"
#include "init/starters.h"

#include <string.h>

// What a target's `required-features` asks for, as an option; "" for none.
static const char *features_option(Arena *arena, const char *manifest, const char *name) {
    for (const char *at = manifest; (at = strstr(at, "[[bench]]")); at++) {
        const char *end = strstr(at, "\n[");
        const char *table = end ? text_slice(arena, at, (size_t)(end - at)) : at;
        const char *key = strstr(table, "required-features"), *list = key ? strchr(key, '[') : NULL;
        if (!list || !strstr(table, text_format(arena, "\"%s\"", name)))
            continue;
        Strings features = build_file_words(arena, text_slice(arena, list, strcspn(list, "]")));
        return text_format(arena, " --features %s",
                           text_shell_quote(arena, text_join(arena, &features, ",")));
    }
    return "";
}

// benches/NAME.rs or benches/NAME/main.rs, which Cargo finds by itself.
static void propose_bench(Draft *draft, const char *file) {
    Arena *arena = draft->arena;
    const char *benches = folder_of(arena, file), *name = file_stem(arena, file);
    if (!text_equal(file_stem(arena, benches), "benches")) {
        name = file_stem(arena, benches);
        benches = folder_of(arena, benches);
    }
    const char *dir = folder_of(arena, benches), *source = survey_read(arena, draft->survey, file);
    const char *harness = strstr(source, "criterion_main") ||
                                  (strstr(source, "Criterion") && strstr(source, "fn main"))
                              ? "criterion"
                          : strstr(source, "#[bench]") || strstr(source, "benchmark_main!")
                              ? "libtest"
                              : NULL;
    if (!survey_has(draft->survey, path_in(arena, dir, "Cargo.toml")) ||
        (!harness && !strstr(source, "fn main")))
        return;
    if (!harness && runs_for_fixed_time(source)) {
        draft_leave_out(draft, file);
        return;
    }
    const char *manifest = survey_read(arena, draft->survey, path_in(arena, dir, "Cargo.toml"));
    const char *command =
        text_format(arena, "cargo bench --bench %s%s", text_shell_quote(arena, name),
                    features_option(arena, manifest, name));
    draft_build(draft, dir, text_format(arena, "%s --no-run", command));
    if (text_equal(harness, "criterion"))
        command = text_format(arena, "%s -- %s", command, starter_options(arena, harness));
    if (strstr(source, "#[bench]"))
        draft_step(draft, "#[bench] needs Rust's nightly toolchain.");
    if (!harness)
        draft_caution_fixed_time(draft);
    draft_propose(draft, (Proposal){.name = name,
                                    .dir = dir,
                                    .run = command,
                                    .harness = harness,
                                    .about = text_format(arena, "%s%s", file,
                                                         harness ? "" : ", timed whole")});
}

static void find_benchmarks(Draft *draft) {
    Strings files = survey_match(draft->survey, "**/benches/*.rs **/benches/*/main.rs");
    VEC_EACH (file, &files)
        propose_bench(draft, *file);
}

static void find_tests(Draft *draft) {
    if (survey_grep(draft->survey, "*.rs", "#[test]").count == 0)
        return;
    Strings dirs = draft_projects(draft, "Cargo.toml");
    VEC_EACH (dir, &dirs) {
        draft_build(draft, *dir, "cargo test --release --tests --no-run");
        draft_propose(draft, (Proposal){.name = draft_name(draft, "cargo", *dir),
                                        .dir = *dir,
                                        .about = "Cargo's tests, timed whole",
                                        .run = "cargo test --release --tests --quiet"});
    }
}

const Ecosystem rust_ecosystem = {find_benchmarks, find_tests};
