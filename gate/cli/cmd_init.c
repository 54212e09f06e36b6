#include "base/encoding.h"
#include "cli/output.h"
#include "init/init.h"

static const CliOption options[] = {
    {"ci", "github|gitlab", "also write the merge check for this CI system", false},
    {"source", "REPOSITORY",
     "where that check gets perfgate: OWNER/NAME on GitHub, a URL on GitLab", false},
    {0},
};

static void print_lines(Cli *cli, const char *prefix, const Strings *lines) {
    VEC_EACH (line, lines)
        cli_print(text_format(cli->arena, "%s%s\n", prefix, encoding_safe_line(cli->arena, *line)));
}

static void add_list(cJSON *document, const char *key, const Strings *lines) {
    cJSON *list = json_add_array(document, key);
    VEC_EACH (line, lines)
        json_add_text(list, NULL, *line);
}

static bool run_init(Cli *cli, Error *error) {
    int pipeline = PIPELINE_NONE;
    if (!cli_choice(cli, "ci", pipeline_kind_names, &pipeline, error))
        return false;
    InitOptions chosen = {(PipelineKind)pipeline, cli_text(cli, "source")};
    if (chosen.source && chosen.pipeline == PIPELINE_NONE)
        return FAIL(error, ERROR_USAGE, "--source needs --ci github or --ci gitlab");
    InitOutcome outcome;
    if (!init_repository(cli->arena, &chosen, &outcome, error))
        return false;
    if (cli->json) {
        cJSON *document = json_new_object(cli->arena);
        json_add_text(document, "root", outcome.root);
        add_list(document, "written", &outcome.written);
        add_list(document, "kept", &outcome.kept);
        add_list(document, "found", &outcome.found);
        add_list(document, "next_steps", &outcome.steps);
        cli_print_json(cli, document);
        return true;
    }
    print_lines(cli, "Benchmark ", &outcome.found);
    print_lines(cli, "Kept the existing ", &outcome.kept);
    print_lines(cli, "Wrote ", &outcome.written);
    cli_print("\nNext:\n");
    print_lines(cli, "  - ", &outcome.steps);
    return true;
}

const CliCommand init_command = {
    .name = "init",
    .group = GROUP_SET_UP,
    .summary = "write a starting policy from what is in the repository",
    .description =
        "Looks for benchmarks in C and C++ (make, CMake, Meson), Go, Rust, Python, JVM\n"
        "and Node projects, and writes perfgate.yml at the repository's root. For want of\n"
        "benchmarks it takes the tests. It runs nothing, and never writes over a file.\n"
        "\n"
        "Example:\n"
        "  perfgate init --ci github\n",
    .options = {options},
    .run = run_init,
};
