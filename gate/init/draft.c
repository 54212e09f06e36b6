#include "init/draft.h"

#include "base/files.h"
#include "init/native.h"

#include <ctype.h>
#include <string.h>

#define MOST_PROPOSALS 30

static const Ecosystem *const ecosystems[] = {&native_ecosystem, &go_ecosystem,  &rust_ecosystem,
                                              &python_ecosystem, &jvm_ecosystem, &node_ecosystem};

static bool is_proposed(const Draft *draft, const char *name) {
    VEC_EACH (proposal, &draft->proposals)
        if (text_equal(proposal->name, name))
            return true;
    return false;
}

static bool has_one_to_run(const Draft *draft) {
    VEC_EACH (proposal, &draft->proposals)
        if (!proposal->off_because)
            return true;
    return false;
}

static const char *in_folder(Arena *arena, const char *dir, const char *command) {
    return dir && *dir ? text_format(arena, "(cd %s && %s)", text_shell_quote(arena, dir), command)
                       : command;
}

void draft_propose(Draft *draft, Proposal proposal) {
    if (draft->proposals.count == MOST_PROPOSALS) {
        draft_step(draft, "There are more benchmarks than were written: add those that matter.");
        return;
    }
    char *name = text_copy(draft->arena, *proposal.name ? proposal.name : "main");
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    proposal.name = name;
    for (int number = 2; is_proposed(draft, proposal.name); number++)
        proposal.name = text_format(draft->arena, "%s-%d", name, number);
    if (proposal.build)
        proposal.build = in_folder(draft->arena, proposal.dir, proposal.build);
    if (proposal.off_because)
        draft_step(draft, text_format(draft->arena, "%s has `enabled: false`, as %s.",
                                      proposal.name, proposal.off_because));
    VEC_PUSH(draft->arena, &draft->proposals, proposal);
}

void draft_build(Draft *draft, const char *dir, const char *command) {
    command = in_folder(draft->arena, dir, command);
    if (!strings_contain(&draft->builds, command))
        VEC_PUSH(draft->arena, &draft->builds, command);
}

void draft_step(Draft *draft, const char *step) {
    if (!strings_contain(&draft->steps, step))
        VEC_PUSH(draft->arena, &draft->steps, step);
}

void draft_caution_fixed_time(Draft *draft) {
    draft_step(draft,
               "A command that is timed whole must do a fixed amount of work. If it runs for a "
               "fixed time instead, give it a `harness` that reads its figures.");
}

static void leave_out(Draft *draft, const char *file) {
    draft_step(draft,
               text_format(
                   draft->arena,
                   "%s was left out: it runs for a set time, and its figures cannot be read. "
                   "Make it print lines such as `parse 12.5 ms`, and add it with `harness: plain`.",
                   file));
}

Strings draft_projects(const Draft *draft, const char *manifests) {
    Strings files = survey_match(draft->survey, manifests), folders = {0};
    VEC_EACH (file, &files) {
        bool is_inner = false;
        VEC_EACH (folder, &folders)
            is_inner = is_inner || path_inside(*folder, *file);
        if (!is_inner && folders.count < MOST_PROPOSALS)
            VEC_PUSH(draft->arena, &folders, folder_of(draft->arena, *file));
    }
    return folders;
}

const char *draft_name(const Draft *draft, const char *kind, const char *dir) {
    return *dir ? text_format(draft->arena, "%s-%s", kind, path_base_name(dir)) : kind;
}

const char *file_stem(Arena *arena, const char *path) {
    const char *name = path_base_name(path), *dot = strrchr(name, '.');
    return dot ? text_slice(arena, name, (size_t)(dot - name)) : name;
}

// Timing such a script whole would pass anything.
static bool runs_for_fixed_time(const char *source) {
    static const char *const signs[] = {"pyperf",     ".autorange(", "benchmark/ips",
                                        "cmpthese(-", "'benny'",     "\"benny\""};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(source, signs[i]))
            return true;
    return false;
}

// Scripts that are named as benchmarks and use no harness.
static void find_scripts(Draft *draft) {
    static const char *const interpreters[][2] = {{"sh", "bash"}, {"py", "python3"},
                                                  {"js", "node"}, {"mjs", "node"},
                                                  {"rb", "ruby"}, {"pl", "perl"}};
    Arena *arena = draft->arena;
    for (size_t i = 0; i < COUNT_OF(interpreters); i++) {
        const char *extension = interpreters[i][0];
        const char *globs = text_replace(
            arena, "/bench*.X /bench*/bench*.X /bench*/run.X /bench*/index.X /scripts/bench*.X",
            "X", extension);
        Strings scripts = survey_match(draft->survey, globs);
        VEC_EACH (script, &scripts) {
            if (runs_for_fixed_time(survey_read(arena, draft->survey, *script))) {
                leave_out(draft, *script);
                continue;
            }
            Proposal proposal = {.name = file_stem(arena, *script),
                                 .about = text_format(arena, "the script %s, timed whole", *script),
                                 .run = text_format(arena, "%s %s", interpreters[i][1],
                                                    text_shell_quote(arena, *script))};
            if (text_equal(extension, "py")) {
                proposal.env = python_prepare(draft);
                proposal.off_because = python_script_drawback(draft, *script);
            }
            if (text_ends_with(extension, "js"))
                node_prepare(draft, "");
            draft_propose(draft, proposal);
            if (!proposal.off_because)
                draft_caution_fixed_time(draft);
        }
    }
    if (has_one_to_run(draft))
        native_prepare(draft);
}

// Until it is edited this fails in every arm, so that it is never a pass.
static void leave_gap(Draft *draft) {
    draft->has_gap = true;
    draft_propose(draft,
                  (Proposal){.name = "workload",
                             .about = "a placeholder, since nothing to measure was found",
                             .run = "echo 'put a command to measure in perfgate.yml' >&2; exit 1"});
    draft_step(draft, "No benchmark, test or build was found. Replace `run` in perfgate.yml with a "
                      "command that does typical work; until then `perfgate run` cannot pass.");
}

// Release tags as this repository spells them, such as "zip-[0-9]*"; NULL for "v*".
static const char *release_glob(Arena *arena, Repo *repo) {
    const char *head = repo_try_resolve(arena, repo, "HEAD");
    Tag tag;
    Error ignored;
    if (!head || !repo_nearest_tag(arena, repo, "*[0-9].[0-9]*", head, true, &tag, &ignored))
        return NULL;
    const char *name = tag.name, *number = name + strcspn(name, ".");
    while (number > name && isdigit((unsigned char)number[-1]))
        number--;
    const char *prefix = text_slice(arena, name, (size_t)(number - name));
    return text_equal(prefix, "v") || !isdigit((unsigned char)*number)
               ? NULL
               : text_format(arena, "%s[0-9]*", prefix);
}

Draft draft_for(const Survey *survey) {
    Draft draft = {.arena = survey->arena, .survey = survey, .ignore = inert_globs(survey)};
    draft.release_glob = release_glob(draft.arena, survey->repo);
    for (size_t i = 0; i < COUNT_OF(ecosystems); i++)
        ecosystems[i]->find_benchmarks(&draft);
    if (!has_one_to_run(&draft))
        find_scripts(&draft);
    services_find(&draft);
    if (has_one_to_run(&draft))
        return draft;
    Strings unused = survey_match(
        survey,
        "/bench*/*bench* /bench*/Makefile /perf*/Makefile /bench*.c /bench*.cc /bench*.cpp");
    if (unused.count && !draft.proposals.count)
        draft_step(&draft, text_format(draft.arena,
                                       "%s may belong to a benchmark, but how to run it is not "
                                       "known. Add its command to the policy.",
                                       unused.items[0]));
    for (size_t i = 0; i < COUNT_OF(ecosystems); i++)
        ecosystems[i]->find_tests(&draft);
    if (has_one_to_run(&draft))
        draft_step(&draft, "No benchmark is ready to run, so the tests stand in for one. Narrow "
                           "them to typical work, or add a command that does such work.");
    else if (native_propose_build(&draft))
        draft_step(&draft, "No benchmark or test was found, so only the build's own time is gated. "
                           "Add a command that runs the program on typical input.");
    else
        leave_gap(&draft);
    return draft;
}
