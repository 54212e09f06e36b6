#include "init/pipeline.h"

#include "base/buffer.h"
#include "base/embed.h"
#include "base/files.h"
#include "base/yaml_json.h"
#include "init/toolchain.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>

EMBED(github_recipe, "ci/recipes/github/pull-request.yml");
EMBED(gitlab_setup, "ci/recipes/gitlab/setup.yml");
EMBED(gitlab_recipe, "ci/recipes/gitlab/merge-request.yml");
EMBED(gitlab_branch_recipe, "ci/recipes/gitlab/branch.yml");
EMBED(gitlab_workflow, "ci/recipes/gitlab/workflow.yml");

#define GITHUB_SOURCE "YOUR-ORG/perfgate"
#define GITLAB_PROJECT "https://YOUR-HOST/YOUR-ORG/perfgate"
#define GITLAB_SOURCE GITLAB_PROJECT ".git"
#define INSTALL_MARK "# Install here"
#define GITLAB_MAIN_FILE ".gitlab-ci.yml"
#define GITLAB_OWN_FILE ".gitlab/perfgate.yml"

const char *const pipeline_kind_names[] = {"github", "gitlab", NULL};

typedef struct {
    const char *repository, *reference;
} Source;

// REPOSITORY or REPOSITORY@REF.
static bool read_source(Arena *arena, const InitOptions *options, Source *source, Error *error) {
    bool is_github = options->pipeline == PIPELINE_GITHUB;
    const char *text = options->source ? options->source
                       : is_github     ? GITHUB_SOURCE
                                       : GITLAB_SOURCE;
    const char *slash = strrchr(text, '/'), *mark = slash ? strchr(slash, '@') : NULL;
    *source = (Source){mark ? text_slice(arena, text, (size_t)(mark - text)) : text,
                       mark ? mark + 1 : "v" PERFGATE_VERSION};
    bool valid = slash && slash > text && slash[1] && *source->reference &&
                 (is_github ? strchr(text, '/') == slash && !strchr(text, ':')
                            : strstr(text, "://") != NULL);
    for (const char *at = text; *at; at++)
        valid = valid && (isalnum((unsigned char)*at) || strchr("-._~/:@", *at));
    if (valid)
        return true;
    error_set(error, ERROR_USAGE, "\"%s\" does not name the repository of perfgate's source", text);
    return HINT(error, "give --source %s, with @TAG at its end for another release than this one",
                is_github ? "OWNER/NAME" : "the URL to clone");
}

// Puts `lines` before the line that `mark` is, with its indentation.
static const char *insert_lines(Arena *arena, const char *text, const char *mark,
                                const char *lines) {
    Buffer out = {.arena = arena};
    char *cursor = text_copy(arena, lines);
    for (const char *line; (line = text_next_line(&cursor));)
        if (*line)
            buffer_format(&out, "%*s%s\n", (int)strspn(mark, " "), "", line);
    buffer_add(&out, mark);
    return text_replace(arena, text, mark, buffer_text(&out));
}

static void make_github_file(const Survey *survey, Source source, PipelineFile *file) {
    Arena *arena = survey->arena;
    const char *text = text_replace(
        arena, github_recipe, GITHUB_SOURCE "/ci/recipes/github/action@main",
        text_format(arena, "%s/ci/recipes/github/action@%s", source.repository, source.reference));
    file->path = ".github/workflows/perfgate.yml";
    file->text =
        insert_lines(arena, text, "      " INSTALL_MARK, toolchain_setup(survey).github_steps);
    VEC_PUSH(arena, &file->steps, "Make the job \"gate\" a required check of the branch.");
}

static const char *gitlab_setup_text(const Survey *survey, Source source) {
    Arena *arena = survey->arena;
    JobSetup setup = toolchain_setup(survey);
    size_t length = strlen(source.repository) - (text_ends_with(source.repository, ".git") ? 4 : 0);
    const char *text = text_replace(arena, gitlab_setup, GITLAB_PROJECT "/",
                                    text_format(arena, "%.*s/", (int)length, source.repository));
    text = text_replace(arena, text, GITLAB_SOURCE, source.repository);
    text = text_replace(arena, text, "PERFGATE_REF: main",
                        text_format(arena, "PERFGATE_REF: \"%s\"", source.reference));
    if (setup.image)
        text = text_replace(arena, text, "debian:13", setup.image);
    text = insert_lines(arena, text, "    GIT_DEPTH:", setup.gitlab_variables);
    VEC_EACH (command, &setup.gitlab_commands)
        text = insert_lines(arena, text, "    " INSTALL_MARK,
                            text_format(arena, "- %s || exit 2", *command));
    return text;
}

static bool matches(const char *text, const char *pattern) {
    regex_t expression;
    if (regcomp(&expression, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&expression, text, 0, NULL, 0) == 0;
    regfree(&expression);
    return found;
}

// The job must join the pipeline that has the project's own jobs: only one counts for a merge.
static const char *gitlab_job_text(Arena *arena, const char *own, PipelineFile *file) {
    if (matches(own, "^[^#]*(merge_request|CI_MERGE_REQUEST_|MergeRequest-Pipelines)"))
        return gitlab_recipe;
    if (!matches(own, "^(workflow|include):|^ +(rules|only|except):")) {
        if (*own)
            VEC_PUSH(arena, &file->steps,
                     "Its `workflow` rules bring your own jobs into merge request pipelines too.");
        return text_format(arena, "%s\n%s", gitlab_workflow, gitlab_recipe);
    }
    VEC_PUSH(
        arena, &file->steps,
        "The job runs in branch pipelines, beside your own. If your `workflow` or an included "
        "file starts merge request pipelines, use ci/recipes/gitlab/merge-request.yml instead.");
    return gitlab_branch_recipe;
}

// Returns the project's last stage, quoted, or NULL if it has `test`, which is a job's default. A
// pipeline that had only a job in `.post` would not run.
static const char *gitlab_stage(Arena *arena, const char *own) {
    cJSON *document;
    const cJSON *stage, *last = NULL;
    if (!yaml_parse_as_json(arena, (Bytes){(char *)own, strlen(own)}, &document, &(Error){0}))
        return NULL;
    cJSON_ArrayForEach (stage, json_get(document, "stages")) {
        if (text_equal(stage->valuestring, "test"))
            return NULL;
        last = stage->valuestring && *stage->valuestring != '.' ? stage : last;
    }
    return last ? text_trim(json_print(arena, last, false)) : NULL;
}

// A pipeline that is there already is the user's own: the job goes in a file for it to include.
static void make_gitlab_file(const Survey *survey, Source source, PipelineFile *file) {
    Arena *arena = survey->arena;
    const char *own =
        file_read_source(arena, path_join(arena, survey->root, GITLAB_MAIN_FILE), MIB);
    bool is_included = own && !strstr(own, "\n.perfgate:");
    own = is_included ? own : "";
    file->path = is_included ? GITLAB_OWN_FILE : GITLAB_MAIN_FILE;
    if (is_included)
        VEC_PUSH(arena, &file->steps,
                 "Add `local: " GITLAB_OWN_FILE "` under `include` in " GITLAB_MAIN_FILE ".");
    const char *setup = gitlab_setup_text(survey, source);
    const char *stage = gitlab_stage(arena, own);
    if (stage)
        setup = insert_lines(arena, setup, "  variables:", text_format(arena, "stage: %s", stage));
    file->text = text_format(arena, "%s\n%s", setup, gitlab_job_text(arena, own, file));
    VEC_PUSH(arena, &file->steps,
             "Add a masked variable GITLAB_TOKEN, for the status and the comment.");
}

bool pipeline_file(Arena *arena, const char *root, const InitOptions *options, PipelineFile *file,
                   Error *error) {
    Source source;
    Repo *repo = NULL;
    *file = (PipelineFile){0};
    if (!read_source(arena, options, &source, error) || !repo_open(root, &repo, error))
        return false;
    Survey survey = survey_take(arena, repo);
    if (options->pipeline == PIPELINE_GITHUB)
        make_github_file(&survey, source, file);
    else
        make_gitlab_file(&survey, source, file);
    repo_close(repo);
    VEC_PUSH(arena, &file->steps,
             text_format(
                 arena,
                 "In %s, check the toolchain's version, and add any library that the build needs.",
                 file->path));
    if (!options->source)
        VEC_PUSH(
            arena, &file->steps,
            text_format(arena, "In %s, replace %s with where perfgate's source is.", file->path,
                        options->pipeline == PIPELINE_GITHUB ? GITHUB_SOURCE : GITLAB_PROJECT));
    return true;
}
