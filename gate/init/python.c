#include "base/files.h"
#include "init/draft.h"
#include "init/starters.h"

#include <ctype.h>
#include <string.h>

#define TEST_FILES "test_*.py *_test.py"
#define INNER_PROJECTS                                                                             \
    "/*/pyproject.toml /*/setup.py /packages/*/pyproject.toml /libs/*/pyproject.toml"
// More files than this are named by their top folders.
#define MOST_FILES 8

// setuptools-scm and hatch-vcs write a module with the version on installation, which an arm's
// checkout does not go through.
static void add_version_module(Draft *draft) {
    static const char *const keys[] = {"version-file", "version_file", "write_to"};
    Arena *arena = draft->arena;
    const char *settings = survey_read(arena, draft->survey, "pyproject.toml");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *at = strstr(settings, keys[i]);
        if (!at)
            continue;
        at += strlen(keys[i]);
        at += strspn(at, " =\"'");
        const char *path = text_slice(arena, at, strcspn(at, "\"'\n"));
        if (text_ends_with(path, ".py") && !survey_has(draft->survey, path))
            draft_build(draft, NULL,
                        text_format(arena,
                                    "echo '__version__ = version = \"0.0.0\"; "
                                    "__version_tuple__ = version_tuple = (0, 0, 0)' >%s",
                                    text_shell_quote(arena, path)));
    }
}

// The folders that an installation would put on the import path, at the root and in the projects
// below it. Each arm must find its own before an installed copy or the checkout.
static const char *import_path(const Draft *draft) {
    static const char *const layouts[][2] = {
        {"src", "**/*.py"}, {"lib", "*/__init__.py"}, {"python", "*/__init__.py"}};
    Arena *arena = draft->arena;
    Strings manifests = survey_match(draft->survey, INNER_PROJECTS), projects = {0}, folders = {0};
    VEC_PUSH(arena, &projects, "");
    VEC_EACH (manifest, &manifests)
        VEC_PUSH(arena, &projects, folder_of(arena, *manifest));
    VEC_EACH (project, &projects) {
        const char *top = path_in(arena, "{tree}", *project);
        if (strings_contain(&folders, top) || strpbrk(*project, " :") ||
            (**project && survey_has(draft->survey, path_in(arena, *project, "__init__.py"))))
            continue;
        for (size_t i = 0; i < COUNT_OF(layouts); i++) {
            const char *folder = path_in(arena, *project, layouts[i][0]);
            bool is_package =
                i > 0 && survey_has(draft->survey, path_in(arena, folder, "__init__.py"));
            if (!is_package &&
                survey_match(draft->survey, text_format(arena, "/%s/%s", folder, layouts[i][1]))
                    .count)
                VEC_PUSH(arena, &folders, path_in(arena, "{tree}", folder));
        }
        VEC_PUSH(arena, &folders, **project ? top : "{tree}");
    }
    return text_join(arena, &folders, ":");
}

Pairs python_prepare(Draft *draft) {
    add_version_module(draft);
    bool has_extensions = survey_grep(draft->survey, "/setup.py", "ext_modules").count > 0;
    // Such a project is pure Python until a variable asks for compiled modules.
    bool on_request = survey_grep(draft->survey, "/setup.py", "USE_MYPYC").count > 0;
    // A version with the commit's id in it would be a change that every row loads.
    bool from_git = survey_grep(draft->survey, "/setup.py /pyproject.toml", "setuptools_scm").count;
    if (has_extensions && !on_request)
        draft_build(draft, NULL,
                    text_format(draft->arena, "%spython3 setup.py -q build_ext --inplace",
                                from_git ? "SETUPTOOLS_SCM_PRETEND_VERSION=0.0.0 " : ""));
    else if (survey_grep(draft->survey, "/pyproject.toml", "build-backend").count &&
             survey_match(draft->survey, "*.pyx /src/**/*.c /src/**/*.cpp /src/**/*.rs").count)
        draft_step(draft, "Add a `build` that compiles the Python extensions in place.");
    draft_step(draft, "Install the Python dependencies before perfgate runs, in CI too.");
    Pairs env = {0};
    VEC_PUSH(draft->arena, &env, (Pair){"PYTHONPATH", import_path(draft)});
    return env;
}

static bool imports(Arena *arena, const char *source, const char *module) {
    static const char *const forms[] = {"\nimport M\n", "\nimport M ", "\nimport M.", "\nfrom M ",
                                        "\nfrom M."};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (strcasestr(source, text_replace(arena, forms[i], "M", module)))
            return true;
    return false;
}

// A script with requirements of its own mostly sets the project against its rivals.
const char *python_script_drawback(const Draft *draft, const char *script) {
    Arena *arena = draft->arena;
    const char *folder = folder_of(arena, script),
               *list = path_in(arena, folder, "requirements.txt");
    const char *source = text_format(arena, "\n%s\n", survey_read(arena, draft->survey, script));
    char *cursor = survey_read(arena, draft->survey, list);
    Strings needed = {0};
    for (char *line; *folder && (line = text_next_line(&cursor));) {
        const char *module =
            text_replace(arena, text_slice(arena, line, strcspn(line, " =<>~![;@")), "-", "_");
        if (isalpha((unsigned char)*module) && imports(arena, source, module))
            VEC_PUSH(arena, &needed, module);
    }
    return needed.count
               ? text_format(arena,
                             "it needs %s from %s, and time spent in those would hide a slowdown",
                             text_join(arena, &needed, ", "), list)
               : NULL;
}

static Strings few_paths(Arena *arena, const Strings *files) {
    if (files->count <= MOST_FILES)
        return *files;
    Strings tops = {0};
    VEC_EACH (file, files) {
        const char *top = text_slice(arena, *file, strcspn(*file, "/"));
        if (!strings_contain(&tops, top))
            VEC_PUSH(arena, &tops, top);
    }
    return tops;
}

static bool uses_benchmark_fixture(const Draft *draft, const char *file) {
    Arena scratch = {0};
    const char *source = survey_read(&scratch, draft->survey, file);
    bool uses = strstr(source, "def test") &&
                (strstr(source, " benchmark(") || strstr(source, "\tbenchmark(") ||
                 strstr(source, "benchmark.pedantic(") || strstr(source, "@benchmark\n") ||
                 strstr(source, "mark.benchmark\n"));
    arena_free(&scratch);
    return uses;
}

// The setting `addopts`, with the indented lines that continue it.
static const char *added_options(Arena *arena, const char *settings) {
    const char *start = strstr(settings, "addopts"), *end = start;
    if (!start)
        return "";
    do
        end = strchrnul(end + 1, '\n');
    while (*end && (end[1] == ' ' || end[1] == '\t' || end[1] == '-'));
    return text_slice(arena, start, (size_t)(end - start));
}

// Options that undo those of the project's pytest settings which are in a benchmark's way.
static const char *countering_options(const Draft *draft) {
    static const char *const counters[][2] = {{"--benchmark-disable", " --benchmark-enable"},
                                              {"--cov", " --no-cov"},
                                              {"-n auto", " -n 0"},
                                              {"--numprocesses", " -n 0"}};
    const char *options = "";
    Strings files = survey_match(draft->survey, "/pyproject.toml /pytest.ini /setup.cfg /tox.ini");
    VEC_EACH (file, &files) {
        const char *added =
            added_options(draft->arena, survey_read(draft->arena, draft->survey, *file));
        if (strstr(added, "no:benchmark")) // which no later option undoes
            return " -o addopts=";
        for (size_t i = 0; i < COUNT_OF(counters); i++)
            if (strstr(added, counters[i][0]) && !strstr(options, counters[i][1]))
                options = text_format(draft->arena, "%s%s", options, counters[i][1]);
    }
    return options;
}

static bool requires(const Draft *draft, const char *package) {
    return survey_grep(
               draft->survey,
               "*.toml setup.py setup.cfg tox.ini *requirements*.txt requirements/* Pipfile",
               package)
               .count > 0;
}

// A folder of benchmarks is named as such, so that a new file in it is measured too.
static const char *benchmark_paths(Arena *arena, const Strings *files) {
    Strings paths = {0};
    VEC_EACH (file, files) {
        const char *folder = folder_of(arena, *file);
        bool is_collected =
            strstr(folder, "bench") && text_starts_with(path_base_name(*file), "test_");
        const char *path = text_shell_quote(arena, is_collected ? folder : *file);
        if (!strings_contain(&paths, path))
            VEC_PUSH(arena, &paths, path);
    }
    return text_join(arena, &paths, " ");
}

static void find_pytest_benchmarks(Draft *draft) {
    Arena *arena = draft->arena;
    Strings candidates =
                survey_match(draft->survey, TEST_FILES " bench*.py *_bench*.py *benchmarks.py"),
            files = {0};
    VEC_EACH (file, &candidates)
        if (uses_benchmark_fixture(draft, *file))
            VEC_PUSH(arena, &files, *file);
    if (files.count == 0)
        return;
    Strings lists = survey_match(draft->survey, "bench*/requirements*.txt");
    VEC_EACH (list, &lists)
        draft_step(draft, text_format(arena, "The benchmarks need what %s lists.", *list));
    bool codspeed = requires(draft, "pytest-codspeed") && !requires(draft, "pytest-benchmark");
    Proposal proposal = {.name = "python",
                         .harness = codspeed ? "pytest-codspeed" : "pytest-benchmark",
                         .env = python_prepare(draft)};
    proposal.about = text_format(arena, "the tests that use %s", proposal.harness);
    proposal.run = text_format(arena, "python3 -m pytest %s %s%s", benchmark_paths(arena, &files),
                               starter_options(arena, proposal.harness), countering_options(draft));
    if (codspeed) // or its table cuts the names short
        VEC_PUSH(arena, &proposal.env, (Pair){"COLUMNS", "250"});
    draft_propose(draft, proposal);
}

static void find_asv(Draft *draft) {
    Strings dirs = draft_projects(draft, "asv.conf.json asv.conf.jsonc");
    VEC_EACH (dir, &dirs) {
        Pairs env = python_prepare(draft);
        // asv hides PYTHONPATH from the benchmarks.
        Pair path = {"ASV_PYTHONPATH", env.items[0].value};
        VEC_PUSH(draft->arena, &env, path);
        draft_propose(draft, (Proposal){.name = draft_name(draft, "asv", *dir),
                                        .about = "asv's benchmarks",
                                        .dir = *dir,
                                        .setup = "test -f ~/.asv-machine.json || asv machine --yes",
                                        .run = "asv run --python=same -a rounds=1 -a repeat=3",
                                        .harness = "asv",
                                        .env = env});
    }
}

static void find_pyperf(Draft *draft) {
    Arena *arena = draft->arena;
    Strings scripts = survey_grep(draft->survey, "*.py", "pyperf");
    VEC_EACH (script, &scripts)
        if (strstr(survey_read(arena, draft->survey, *script), "Runner("))
            draft_propose(draft,
                          (Proposal){.name = file_stem(arena, *script),
                                     .about = text_format(arena, "the pyperf script %s", *script),
                                     .run = text_format(arena,
                                                        "python3 %s -p 1 -n 3 --min-time 0.02 -q "
                                                        "--inherit-environ PYTHONPATH -o {results}",
                                                        text_shell_quote(arena, *script)),
                                     .harness = "pyperf",
                                     .env = python_prepare(draft)});
}

static void find_benchmarks(Draft *draft) {
    find_pytest_benchmarks(draft);
    find_asv(draft);
    find_pyperf(draft);
}

static void find_tests(Draft *draft) {
    Strings files = survey_grep(draft->survey, TEST_FILES, "def test");
    if (files.count)
        draft_propose(draft, (Proposal){.name = "pytest",
                                        .about = "each of pytest's tests",
                                        .runner = "pytest",
                                        .match = few_paths(draft->arena, &files),
                                        .env = python_prepare(draft)});
}

const Ecosystem python_ecosystem = {find_benchmarks, find_tests};
