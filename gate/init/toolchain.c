#include "init/toolchain.h"

#include "base/buffer.h"
#include "base/files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define CACHE "$CI_PROJECT_DIR/.perfgate/cache/"
#define GITHUB_CACHE(name, paths, files)                                                           \
    "- uses: actions/cache@v6\n  with:\n    path: |\n" paths "    key: perfgate-" name             \
    "-${{ runner.arch }}-${{ hashFiles(" files ") }}\n"
#define APT(packages) "- run: sudo apt-get update -qq && sudo apt-get install -qqy " packages "\n"
#define JAVA(cache)                                                                                \
    "- uses: actions/setup-java@v6\n  with:\n    distribution: temurin\n    java-version: 21\n"    \
    "    cache: " cache "\n"

// In `github`, {manifest} is the file that was found and {folder} its folder, with a slash.
// {python-version} and {node-version} are the lines that choose one.
typedef struct {
    const char *manifests;
    const char *github;
    const char *image;
    const char *need; // a command and its Debian packages, for a job that has another image
    const char *variables;
    void (*add_commands)(const Survey *survey, const char *folder, Strings *commands);
    // Returns the version that the project asks for, or NULL. It is the image's tag.
    const char *(*find_version)(const Survey *survey, const char *folder);
} Toolchain;

static const char *full_path(const Survey *survey, const char *folder, const char *name) {
    return path_join(survey->arena, survey->root, path_in(survey->arena, folder, name));
}

static bool has(const Survey *survey, const char *folder, const char *name) {
    return path_exists(full_path(survey, folder, name));
}

// A build that connects to the network is not cached, so what it needs is fetched before it.
static void add_go_modules(const Survey *survey, const char *folder, Strings *commands) {
    VEC_PUSH(survey->arena, commands,
             text_format(survey->arena, "(cd ./%s && go mod download)", folder));
}

static void add_crates(const Survey *survey, const char *folder, Strings *commands) {
    VEC_PUSH(survey->arena, commands,
             text_format(survey->arena, "(cd ./%s && cargo fetch)", folder));
}

static void add_package_manager(const Survey *survey, const char *folder, Strings *commands) {
    if (has(survey, folder, "pnpm-lock.yaml") || has(survey, folder, "yarn.lock"))
        VEC_PUSH(survey->arena, commands,
                 "npm install --global --force corepack && corepack enable");
}

// The project is installed for its dependencies. The policy's PYTHONPATH puts each arm's code
// first.
static void add_python_packages(const Survey *survey, const char *folder, Strings *commands) {
    static const char *const lists[] = {"requirements.txt", "requirements-dev.txt",
                                        "requirements-test.txt"};
    Arena *arena = survey->arena;
    Buffer line = {.arena = arena};
    buffer_add(&line, "python3 -m pip install pytest pytest-benchmark setuptools");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (has(survey, folder, lists[i]))
            buffer_format(&line, " -r %s", path_in(arena, folder, lists[i]));
    const char *manifest = survey_read(arena, survey, path_in(arena, folder, "pyproject.toml"));
    if (has(survey, folder, "setup.py") || strstr(manifest, "[project]") ||
        strstr(manifest, "[build-system]"))
        buffer_format(&line, " ./%s", folder);
    const char *groups = strstr(manifest, "[dependency-groups]");
    const char *dev = groups ? strstr(groups, "\ndev =") : NULL,
               *next = groups ? strstr(groups, "\n[") : NULL;
    if (dev && (!next || dev < next)) {
        VEC_PUSH(arena, commands, "python3 -m pip install 'pip>=25.1'");
        buffer_format(&line, " --group %s:dev", path_in(arena, folder, "pyproject.toml"));
    }
    VEC_PUSH(arena, commands, buffer_text(&line));
}

// The number that starts a file such as .nvmrc, or NULL.
static const char *pinned_version(const Survey *survey, const char *folder, const char *name) {
    Arena *arena = survey->arena;
    const char *text = file_read_source(arena, full_path(survey, folder, name), KIB);
    if (!text)
        return NULL;
    text += strspn(text, " \nv");
    size_t length = strspn(text, "0123456789.");
    return length && text[length - 1] != '.' && strchr(" \r\n", text[length])
               ? text_slice(arena, text, length)
               : NULL;
}

static const char *node_version(const Survey *survey, const char *folder) {
    const char *version = pinned_version(survey, folder, ".nvmrc");
    return version ? version : pinned_version(survey, folder, ".node-version");
}

// The pinned one, or the newest that `requires-python` allows, if that has an upper bound.
static const char *python_version(const Survey *survey, const char *folder) {
    Arena *arena = survey->arena;
    const char *pinned = pinned_version(survey, folder, ".python-version");
    const char *line = strstr(survey_read(arena, survey, path_in(arena, folder, "pyproject.toml")),
                              "\nrequires-python");
    if (pinned || !line)
        return pinned;
    line = text_replace(arena, text_slice(arena, line, 1 + strcspn(line + 1, "\n")), " ", "");
    static const char *const bounds[] = {"<3.", "<=3.", "==3.", "~=3."};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        const char *bound = strstr(line, bounds[i]);
        char *rest = NULL;
        long minor = bound ? strtol(bound + strlen(bounds[i]), &rest, 10) : 0;
        // ~=3.11 allows every later Python 3, and ~=3.11.0 none.
        if (minor > 0 && (*bounds[i] != '~' || *rest == '.'))
            return text_format(arena, "3.%ld", i == 0 ? minor - 1 : minor);
    }
    return NULL;
}

static const Toolchain toolchains[] = {
    {"go.mod",
     "- uses: actions/setup-go@v7\n  with:\n    go-version-file: {manifest}\n"
     "    cache-dependency-path: {folder}go.*\n",
     "golang:1", "go golang-go", "GOMODCACHE: " CACHE "go\nGOFLAGS: -modcacherw\n", add_go_modules},
    {"Cargo.toml",
     "# The runner has rustup, which follows rust-toolchain.toml.\n" GITHUB_CACHE(
         "cargo", "      ~/.cargo/registry\n      ~/.cargo/git\n",
         "'**/Cargo.lock', '**/Cargo.toml'"),
     "rust:1", "cargo cargo", "CARGO_HOME: " CACHE "cargo\n", add_crates},
    {"pom.xml", JAVA("maven"), "maven:3-eclipse-temurin-21", "mvn maven default-jdk-headless",
     "MAVEN_OPTS: -Dmaven.repo.local=" CACHE "maven\n"},
    {"build.gradle build.gradle.kts settings.gradle settings.gradle.kts", JAVA("gradle"),
     "gradle:jdk21", "javac default-jdk-headless", "GRADLE_USER_HOME: " CACHE "gradle\n"},
    {"pyproject.toml setup.py requirements.txt",
     "- uses: actions/setup-python@v7\n  with:\n    {python-version}\n    cache: pip\n"
     "    cache-dependency-path: {manifest}\n",
     "python:3", "pip3 python3-pip python3-dev",
     "PIP_CACHE_DIR: " CACHE "pip\nPIP_BREAK_SYSTEM_PACKAGES: \"1\"\n", add_python_packages,
     python_version},
    {"package.json",
     "- uses: actions/setup-node@v7\n  with:\n    {node-version}\n"
     "    package-manager-cache: false\n" GITHUB_CACHE(
         "node", "      ~/.npm\n      ~/.cache/yarn\n      ~/.local/share/pnpm/store\n",
         "'{folder}package.json', '{folder}*lock*'"),
     "node:lts", "npm nodejs npm",
     "npm_config_cache: " CACHE "npm\nYARN_CACHE_FOLDER: " CACHE "yarn\n", add_package_manager,
     node_version},
    {"CMakeLists.txt", APT("ccache"), NULL, "cmake cmake build-essential ccache", ""},
    {"meson.build", APT("meson ccache"), NULL, "meson meson build-essential ccache", ""},
    {"Makefile makefile GNUmakefile", "", NULL, "g++ build-essential ccache", ""},
};

// A folder with any other name would need quotes in YAML and in the shell.
static bool is_plain(const char *path) {
    for (const char *at = path; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._-/", *at))
            return false;
    return isalpha((unsigned char)*path);
}

static const char *find_manifest(const Survey *survey, const Toolchain *toolchain, bool at_root) {
    Strings files = survey_match(survey, toolchain->manifests);
    const char *file = files.count ? files.items[0] : NULL;
    return file && is_plain(file) && strchr(file, '/') == strrchr(file, '/') &&
                   !strchr(file, '/') == at_root && !text_starts_with(file, "doc")
               ? file
               : NULL;
}

static const char *github_steps(const Survey *survey, const Toolchain *toolchain,
                                const char *manifest, const char *version) {
    Arena *arena = survey->arena;
    const char *folder = folder_of(arena, manifest);
    const char *steps =
        text_replace(arena, toolchain->github, "{node-version}",
                     has(survey, folder, ".nvmrc") ? "node-version-file: {folder}.nvmrc"
                     : version ? text_format(arena, "node-version: \"%s\"", version)
                               : "node-version: lts/*");
    steps = text_replace(arena, steps, "{python-version}",
                         text_format(arena, "python-version: \"%s\"", version ? version : "3.x"));
    steps = text_replace(arena, steps, "{manifest}", manifest);
    return text_replace(arena, steps, "{folder}", *folder ? text_format(arena, "%s/", folder) : "");
}

JobSetup toolchain_setup(const Survey *survey) {
    Arena *arena = survey->arena;
    JobSetup setup = {0};
    Buffer steps = {.arena = arena}, variables = {.arena = arena};
    // The image goes to a toolchain at the root, if there is one.
    for (size_t i = 0; i < 2 * COUNT_OF(toolchains); i++) {
        const Toolchain *toolchain = &toolchains[i % COUNT_OF(toolchains)];
        const char *manifest = find_manifest(survey, toolchain, i < COUNT_OF(toolchains));
        if (!manifest)
            continue;
        const char *version = toolchain->find_version
                                  ? toolchain->find_version(survey, folder_of(arena, manifest))
                                  : NULL;
        buffer_add(&steps, github_steps(survey, toolchain, manifest, version));
        buffer_add(&variables, toolchain->variables);
        if (!setup.image && toolchain->image)
            setup.image = version
                              ? text_format(arena, "%.*s:%s", (int)strcspn(toolchain->image, ":"),
                                            toolchain->image, version)
                              : toolchain->image;
        else
            VEC_PUSH(arena, &setup.gitlab_commands, text_format(arena, "need %s", toolchain->need));
        size_t common = setup.gitlab_commands.count;
        if (toolchain->add_commands)
            toolchain->add_commands(survey, folder_of(arena, manifest), &setup.gitlab_commands);
        for (; common < setup.gitlab_commands.count; common++)
            buffer_format(&steps, "- run: %s\n", setup.gitlab_commands.items[common]);
    }
    setup.github_steps = buffer_text(&steps);
    setup.gitlab_variables = buffer_text(&variables);
    return setup;
}
