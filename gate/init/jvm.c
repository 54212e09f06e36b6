#include "init/draft.h"
#include "init/starters.h"

#include <string.h>

#define SOURCES "*.java *.kt *.scala *.groovy"
#define MAVEN_GOALS "-q -B -DskipTests package dependency:copy-dependencies"

// A folder with a build file of its own, inside the project at `root`.
typedef struct {
    const char *root, *dir;
    bool is_maven;
    size_t files; // that use what was looked for
} Module;
typedef VEC(Module) Modules;

static Modules modules_that_use(const Draft *draft, const char *package) {
    Strings files =
        survey_grep(draft->survey, SOURCES, text_format(draft->arena, "import %s", package));
    Strings roots = draft_projects(draft, "pom.xml build.gradle* settings.gradle*");
    Modules modules = {0};
    Map places = {0};
    VEC_EACH (file, &files) {
        const char *inner = text_starts_with(*file, "src/") ? *file : strstr(*file, "/src/");
        if (!inner)
            continue;
        const char *dir = text_slice(draft->arena, *file, (size_t)(inner - *file));
        size_t place;
        if (modules.items && map_find(&places, dir, &place)) {
            modules.items[place].files++;
            continue;
        }
        bool is_maven = survey_has(draft->survey, path_in(draft->arena, dir, "pom.xml"));
        VEC_EACH (root, &roots) {
            if (!path_inside(*root, *file))
                continue;
            map_put(draft->arena, &places, dir, modules.count);
            VEC_PUSH(draft->arena, &modules, (Module){*root, dir, is_maven, 1});
        }
    }
    return modules;
}

// The project's own wrapper when it has one.
static const char *tool(const Draft *draft, const Module *module, const char *arguments) {
    const char *name = module->is_maven ? "mvn" : "gradle";
    bool wrapped = survey_has(
        draft->survey, path_in(draft->arena, module->root, text_format(draft->arena, "%sw", name)));
    return text_format(draft->arena, wrapped ? "./%sw %s" : "%s %s", name, arguments);
}

// JMH's own template makes such a project, which the library's build does not know of.
static bool stands_apart(const Draft *draft, const Module *module) {
    const char *path = path_inside(module->root, module->dir);
    const char *pom = path_in(draft->arena, module->root, "pom.xml");
    return module->is_maven && path && *path && !strpbrk(path, "<>&'") &&
           survey_has(draft->survey, pom) &&
           !strstr(survey_read(draft->arena, draft->survey, pom), "<module>");
}

// `mvn install` would share one commit's library among all arms, so both are built as one project.
static const char *joint_build(const Draft *draft, const Module *module) {
    return text_format(
        draft->arena,
        "echo '<project><modelVersion>4.0.0</modelVersion><groupId>perfgate</groupId>"
        "<artifactId>both</artifactId><version>1</version><packaging>pom</packaging>"
        "<modules><module>pom.xml</module><module>%s</module></modules></project>' "
        ">perfgate-pom.xml && %s",
        path_inside(module->root, module->dir),
        tool(draft, module, "-f perfgate-pom.xml " MAVEN_GOALS));
}

// Of the module and those that it needs.
static const char *maven_build(const Draft *draft, const Module *module) {
    const char *path = path_inside(module->root, module->dir);
    return tool(draft, module,
                path && *path ? text_format(draft->arena, MAVEN_GOALS " -pl %s -am",
                                            text_shell_quote(draft->arena, path))
                              : MAVEN_GOALS);
}

static void find_benchmarks(Draft *draft) {
    Arena *arena = draft->arena;
    Modules modules = modules_that_use(draft, "org.openjdk.jmh.annotations");
    VEC_EACH (module, &modules) {
        bool apart = stands_apart(draft, module);
        // It may depend on a released version of the library, which this then hides.
        const char *library =
            apart ? text_format(arena, "{tree}/%s:", path_in(arena, module->root, "target/classes"))
                  : "";
        const char *start =
            module->is_maven
                ? text_format(arena,
                              "-cp %s'target/classes:target/test-classes:target/dependency/*' "
                              "org.openjdk.jmh.Main",
                              library)
                : "-jar build/libs/*-jmh.jar";
        draft_build(draft, module->root,
                    apart              ? joint_build(draft, module)
                    : module->is_maven ? maven_build(draft, module)
                                       : tool(draft, module, "--no-daemon -q jmhJar"));
        if (!module->is_maven)
            draft_step(draft, "The task jmhJar comes from Gradle's plugin me.champeau.jmh.");
        draft_propose(draft, (Proposal){.name = draft_name(draft, "jmh", module->dir),
                                        .about = "JMH's benchmarks",
                                        .dir = module->dir,
                                        .run = text_format(arena, "java %s %s", start,
                                                           starter_options(arena, "jmh")),
                                        .harness = "jmh"});
    }
}

static void propose_tests(Draft *draft, const Module *module, const char *runner) {
    static const char *const classpath[] = {"target/classes", "target/test-classes",
                                            "target/dependency/*"};
    Proposal proposal = {.name = draft_name(draft, runner, module->dir)};
    if (module->is_maven) {
        draft_build(draft, module->root, maven_build(draft, module));
        proposal.about = "each of JUnit's tests";
        proposal.dir = module->dir;
        proposal.runner = runner;
        if (text_equal(runner, "junit5"))
            draft_step(draft, "JUnit 5 needs junit-platform-launcher as a test dependency.");
        for (size_t i = 0; i < COUNT_OF(classpath); i++)
            VEC_PUSH(draft->arena, &proposal.classpath, classpath[i]);
    } else { // only Gradle knows the class path
        const char *path = path_inside(module->root, module->dir);
        const char *project =
            path && *path
                ? text_format(draft->arena, ":%s:", text_replace(draft->arena, path, "/", ":"))
                : ":";
        draft_build(draft, module->root, tool(draft, module, "--no-daemon -q testClasses"));
        proposal.about = "Gradle's tests, timed whole";
        proposal.dir = module->root;
        proposal.run =
            tool(draft, module,
                 text_format(draft->arena, "--no-daemon --no-build-cache -q %scleanTest %stest",
                             project, project));
    }
    draft_propose(draft, proposal);
}

// Only the module with the most tests: the others often try the packaging, not the code.
static void find_tests(Draft *draft) {
    static const char *const runners[][2] = {{"org.junit.jupiter", "junit5"},
                                             {"org.junit.Test", "junit4"}};
    Module largest = {0};
    const char *runner = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(runners); i++) {
        Modules modules = modules_that_use(draft, runners[i][0]);
        count += modules.count;
        VEC_EACH (module, &modules) {
            if (module->files > largest.files) {
                largest = *module;
                runner = runners[i][1];
            }
        }
    }
    if (runner)
        propose_tests(draft, &largest, runner);
    if (count > 1)
        draft_step(draft,
                   "Only the largest set of JUnit tests was taken: add the others that matter.");
}

const Ecosystem jvm_ecosystem = {find_benchmarks, find_tests};
