#include "cli/command_benchmark.h"
#include "cli/finish.h"
#include "cli/measure_options.h"
#include "run/compare.h"

static const char *repeat_command(Cli *cli, int seed) {
    static const char *const left_out[] = {"seed", "out", "json", NULL};
    Strings words = {0};
    VEC_PUSH(cli->arena, &words, "perfgate compare");
    VEC_EACH (operand, &cli->operands)
        VEC_PUSH(cli->arena, &words, text_shell_quote(cli->arena, *operand));
    cli_add_given_options(cli, left_out, &words);
    VEC_PUSH(cli->arena, &words, text_format(cli->arena, "--seed %d", seed));
    return text_join(cli->arena, &words, " ");
}

static bool run_compare(Cli *cli, Error *error) {
    Benchmark benchmark;
    MeasureOptions options;
    if (!cli_command_benchmark(cli, "compare", cli->operands.items[0], &benchmark, error) ||
        !cli_measure_options(cli, &options, error))
        return false;
    benchmark.candidate_run.text = cli->operands.items[1];
    RunRecord record;
    record_begin(cli->arena, options.seed, &record);
    record.result.repeat = repeat_command(cli, options.seed);
    if (!record_open_folder(cli->arena, "", options.out, &record, error)) {
        if (options.out)
            return false;
        event_note(&cli->events, "this run will not be saved: %s", error->message);
    }
    bool ok =
        compare_commands(cli->arena, &benchmark, options.deadline, &cli->events, &record, error);
    return cli_finish_run(cli, &record, ok, error);
}

const CliCommand compare_command = {
    .name = "compare",
    .group = GROUP_GATE,
    .summary = "give the same verdict on two commands, with no repository or policy",
    .operands = "'BASE COMMAND' 'CANDIDATE COMMAND'",
    .description = "Runs both commands in the current folder, the first also as the control. A\n"
                   "command with shell syntax goes to /bin/sh; any other is executed directly.\n"
                   "\n"
                   "Examples:\n"
                   "  perfgate compare 'gzip -1 -c big.log' 'gzip -2 -c big.log'\n"
                   "  perfgate compare ./old ./new --threshold 2% --rounds 16\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = {command_benchmark_option_table, measure_option_table},
    .run = run_compare,
};
