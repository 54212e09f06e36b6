#include "base/clock.h"
#include "cli/finish.h"
#include "model/result_file.h"
#include "run/merge.h"

#include <stdint.h>

static const CliOption options[] = {
    {"out", "DIR", "the folder to save the whole run in", false},
    {0},
};

static bool holds_shard(Arena *arena, const char *folder) {
    Result result;
    Error unreadable;
    return result_load(arena, folder, &result, &unreadable) && result.shard;
}

static bool run_merge(Cli *cli, Error *error) {
    const char *out = cli_text(cli, "out");
    if (!out) {
        error_set(error, ERROR_USAGE, "merge needs a folder for the whole run");
        return HINT(error, "add --out DIR");
    }
    SavedShards shards = {0};
    RunRecord record = {0};
    if (!merge_load(cli->arena, &cli->operands, out, &shards, error) ||
        !merge_check(cli->arena, &shards, error) ||
        !merge_results(cli->arena, &shards, &record.result, error)) {
        if (!holds_shard(cli->arena, out))
            cli_void_earlier_run(cli, out, error);
        return false;
    }
    if (!record_open_folder(cli->arena, NULL, out, &record, error))
        return false;
    // The run lasted as long as its longest shard.
    record.began = clock_now() - record.result.seconds;
    return cli_finish_run(cli, &record, merge_samples(&shards, out, error), error);
}

const CliCommand merge_command = {
    .name = "merge",
    .group = GROUP_RESULTS,
    .summary = "join the shards of a run into one result and one verdict",
    .operands = "DIR...",
    .description =
        "Each DIR is the folder of a `perfgate run --shard I/N`, or holds such folders.\n"
        "Exits as that run would have on one machine: 0 for green, 1 for red and 2 when\n"
        "there is no verdict. Missing, doubled and mismatched shards are refused.\n"
        "\n"
        "Example:\n"
        "  perfgate merge shard-1 shard-2 shard-3 --out perfgate-run\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {options},
    .run = run_merge,
};
