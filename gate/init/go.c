#include "init/draft.h"
#include "init/starters.h"

// More packages than this are named as ./...
#define MOST_PACKAGES 8

// The module that a file belongs to is the nearest above it.
static const char *module_of(const Draft *draft, const char *file) {
    const char *folder = folder_of(draft->arena, file);
    while (*folder && !survey_has(draft->survey, text_format(draft->arena, "%s/go.mod", folder)))
        folder = folder_of(draft->arena, folder);
    return folder;
}

// The packages of the module in `dir` that hold any of the files; "" for none.
static const char *packages_of(const Draft *draft, const char *dir, const Strings *files) {
    Strings packages = {0};
    VEC_EACH (file, files) {
        if (!text_equal(module_of(draft, *file), dir))
            continue;
        const char *folder = folder_of(draft->arena, path_inside(dir, *file));
        const char *package =
            *folder ? text_shell_quote(draft->arena, text_format(draft->arena, "./%s", folder))
                    : ".";
        if (!strings_contain(&packages, package))
            VEC_PUSH(draft->arena, &packages, package);
        if (packages.count > MOST_PACKAGES)
            return "./...";
    }
    return text_join(draft->arena, &packages, " ");
}

static void propose_modules(Draft *draft, const char *function, const char *options,
                            Proposal proposal) {
    Strings files = survey_grep(draft->survey, "*_test.go", function);
    Strings manifests = survey_match(draft->survey, "go.mod");
    VEC_EACH (manifest, &manifests) {
        proposal.dir = folder_of(draft->arena, *manifest);
        const char *packages = packages_of(draft, proposal.dir, &files);
        if (!*packages)
            continue;
        proposal.name = draft_name(draft, "go", proposal.dir);
        proposal.run = text_format(draft->arena, "go test %s %s", options, packages);
        draft_build(draft, proposal.dir,
                    text_format(draft->arena, "go test -run '^$' %s", packages));
        draft_propose(draft, proposal);
    }
}

static void find_benchmarks(Draft *draft) {
    propose_modules(draft, "\nfunc Benchmark", starter_options(draft->arena, "go"),
                    (Proposal){.about = "Go's benchmarks", .harness = "go"});
}

static void find_tests(Draft *draft) {
    propose_modules(draft, "\nfunc Test", "-count 1",
                    (Proposal){.about = "Go's tests, timed whole"});
}

const Ecosystem go_ecosystem = {find_benchmarks, find_tests};
