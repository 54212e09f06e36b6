#include "base/json.h"
#include "init/draft.h"
#include "init/starters.h"

#include <string.h>

typedef struct {
    const char *dir;
    const cJSON *manifest;
} Package;

static Package read_package(const Draft *draft, const char *dir) {
    Package package = {dir, NULL};
    char *text =
        survey_read(draft->arena, draft->survey, path_in(draft->arena, dir, "package.json"));
    cJSON *manifest;
    Error ignored;
    if (json_parse(draft->arena, (Bytes){text, strlen(text)}, &manifest, &ignored))
        package.manifest = manifest;
    return package;
}

static const char *script(const Package *package, const char *name) {
    return json_get_text(json_get(package->manifest, "scripts"), name);
}

static bool depends_on(const Package *package, const char *name) {
    return json_get(json_get(package->manifest, "dependencies"), name) ||
           json_get(json_get(package->manifest, "devDependencies"), name);
}

static void add_build(Draft *draft, const Package *package) {
    static const char *const installers[][2] = {
        {"package-lock.json", "npm ci"},
        {"pnpm-lock.yaml", "pnpm install --frozen-lockfile"},
        {"yarn.lock", "yarn install --frozen-lockfile"}};
    bool has_dependencies = json_get(package->manifest, "dependencies") ||
                            json_get(package->manifest, "devDependencies");
    const char *install = has_dependencies ? "npm install" : NULL;
    for (size_t i = 0; has_dependencies && i < COUNT_OF(installers); i++)
        if (survey_has(draft->survey, path_in(draft->arena, package->dir, installers[i][0])))
            install = installers[i][1];
    if (install)
        draft_build(draft, package->dir, install);
    if (script(package, "build"))
        draft_build(draft, package->dir, "npm run build");
}

void node_prepare(Draft *draft, const char *dir) {
    Package package = read_package(draft, dir);
    add_build(draft, &package);
}

static void advise_on_benchmarkjs(Draft *draft) {
    draft_step(draft, "Benchmark.js takes over 5 s a row: give it a short `maxTime`, such as 0.2.");
}

// npm takes longer to start than many a script does to run.
static const char *script_command(Arena *arena, const Package *package, const char *name) {
    const char *command = script(package, name);
    bool is_plain = text_starts_with(command, "node ") && !strpbrk(command, "&|;$") &&
                    !script(package, text_format(arena, "pre%s", name));
    return is_plain ? command : text_format(arena, "npm run --silent %s", name);
}

static void find_package_benchmarks(Draft *draft, const Package *package) {
    Arena *arena = draft->arena;
    Proposal proposal = {.name = draft_name(draft, "node", package->dir), .dir = package->dir};
    const char *name = script(package, "bench")       ? "bench"
                       : script(package, "benchmark") ? "benchmark"
                                                      : NULL;
    if (depends_on(package, "vitest") &&
        survey_match(draft->survey, "*.bench.* *.benchmark.*").count) {
        proposal.about = "Vitest's benchmarks";
        proposal.harness = "vitest";
        proposal.run = text_format(arena, "node_modules/.bin/vitest bench %s",
                                   starter_options(arena, "vitest"));
    } else if (name) {
        proposal.harness = depends_on(package, "benchmark") ? "benchmarkjs" : NULL;
        // These run for a fixed time, so timing them whole would pass anything.
        if (depends_on(package, "tinybench") || depends_on(package, "mitata")) {
            proposal.harness = "plain";
            draft_step(draft, "Make the benchmark script print lines such as `parse 12.5 ms`.");
        }
        proposal.about = text_format(arena, "the script \"%s\"%s", name,
                                     proposal.harness ? "" : ", timed whole");
        proposal.run = script_command(arena, package, name);
    } else {
        return;
    }
    if (text_equal(proposal.harness, "benchmarkjs"))
        advise_on_benchmarkjs(draft);
    if (!proposal.harness)
        draft_caution_fixed_time(draft);
    add_build(draft, package);
    draft_propose(draft, proposal);
}

// Suites that no script of the package names, often in a folder with a package of its own.
static void find_loose_suites(Draft *draft) {
    Arena *arena = draft->arena;
    Strings files = survey_grep(draft->survey, "/bench*.*js /bench*/*.*js /perf/*.*js", "cycle");
    VEC_EACH (file, &files) {
        const char *source = survey_read(arena, draft->survey, *file);
        if (!strstr(source, "'benchmark'") && !strstr(source, "\"benchmark\""))
            continue;
        const char *dir = folder_of(arena, *file), *name = file_stem(arena, *file);
        node_prepare(draft, "");
        node_prepare(draft, dir);
        advise_on_benchmarkjs(draft);
        draft_propose(
            draft, (Proposal){.name = text_equal(name, "index") ? dir : name,
                              .about = text_format(arena, "the Benchmark.js suite %s", *file),
                              .run = text_format(arena, "node %s", text_shell_quote(arena, *file)),
                              .harness = "benchmarkjs"});
    }
}

static void find_benchmarks(Draft *draft) {
    size_t before = draft->proposals.count;
    Strings dirs = draft_projects(draft, "package.json");
    VEC_EACH (dir, &dirs) {
        Package package = read_package(draft, *dir);
        find_package_benchmarks(draft, &package);
    }
    if (draft->proposals.count == before)
        find_loose_suites(draft);
}

static void find_tests(Draft *draft) {
    Strings dirs = draft_projects(draft, "package.json");
    VEC_EACH (dir, &dirs) {
        Package package = read_package(draft, *dir);
        const char *command = script(&package, "test");
        if (!command || strstr(command, "no test specified"))
            continue;
        Proposal proposal = {.name = draft_name(draft, "node", *dir),
                             .dir = *dir,
                             .about = "the script \"test\", timed whole",
                             .run = script_command(draft->arena, &package, "test")};
        VEC_PUSH(draft->arena, &proposal.env,
                 (Pair){"CI", "true"}); // or a runner may wait for edits
        add_build(draft, &package);
        draft_propose(draft, proposal);
    }
}

const Ecosystem node_ecosystem = {find_benchmarks, find_tests};
