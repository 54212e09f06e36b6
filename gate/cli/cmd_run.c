#include "base/interrupt.h"
#include "cli/finish.h"
#include "cli/measure_options.h"
#include "cli/nightly.h"
#include "cli/plan_options.h"
#include "diagnose/explain.h"
#include "kinds/session.h"
#include "run/gate.h"

static const CliOption run_option_table[] = {
    {.name = "jobs",
     .value = "N",
     .help = "measure this many rows or rounds at once (default: the free processors, up to 8)"},
    {.name = "fail-fast", .help = "stop measuring at the first certain red"},
    {0},
};

static bool run_plan(Cli *cli, Plan *plan, const MeasureOptions *options, RunRecord *record,
                     Nightly *nightly, Error *error) {
    if (!record_open_folder(cli->arena, plan->root, options->out, record, error))
        return false;
    record->result.profile = cli_text(cli, "profile");
    if (!plan->nothing_new)
        record->result.repeat = text_format(cli->arena, "%s --seed %d",
                                            cli_repeat_plan(cli, "run", plan), options->seed);
    Gate gate = {cli->arena,
                 plan,
                 record,
                 options->deadline,
                 &cli->events,
                 .jobs = options->jobs,
                 .fail_fast = cli_flag(cli, "fail-fast")};
    bool ok = gate_measure(&gate, error);
    if (ok)
        explain_regressions(cli->arena, plan, &gate.arms, options->deadline, &cli->events,
                            &record->result);
    ok = nightly_judge(nightly, &gate, ok, error);
    // Removing three builds can take longer than a CI system waits after its signal.
    ok = cli_finish_run(cli, record, ok, error);
    ok = nightly_finish(nightly, plan, &record->result, ok, error);
    gate_close(&gate);
    return ok;
}

static bool run_gate(Cli *cli, Error *error) {
    PlanOptions plan_options;
    MeasureOptions options;
    if (!cli_plan_options(cli, &plan_options, error) ||
        !cli_measure_options(cli, &options, error) ||
        !cli_integer(cli, "jobs", 1, MOST_JOBS, &options.jobs, error))
        return false;
    plan_options.gating = true;
    RunRecord record;
    record_begin(cli->arena, options.seed, &record);
    Plan plan = {0};
    Nightly nightly;
    bool ok = nightly_begin(cli, &plan_options, &nightly, error) &&
              plan_make(cli->arena, &plan_options, &cli->events, &plan, error);
    if (ok)
        ok = run_plan(cli, &plan, &options, &record, &nightly, error);
    else if (!nightly_save_failure(&nightly, options.out, &record, error))
        cli_void_earlier_run(cli, options.out, error);
    plan_close(&plan);
    return ok;
}

const CliCommand run_command = {
    .name = "run",
    .group = GROUP_GATE,
    .summary = "gate a change: build two commits, measure them, exit red or green",
    .description =
        "Selects the benchmarks that the change can reach, builds the base and the\n"
        "candidate in scratch folders, and measures them beside a control, which is the\n"
        "base again. Exits 0 for green, 1 for red and 2 when there is no verdict.\n"
        "\n"
        "Without --base or --target the base is the policy's, else the one that the CI\n"
        "system names, else the merge base with the default branch, else the first parent.\n"
        "\n"
        "With --history the base is the last commit that the history has judged. A new step\n"
        "or creep in the history is red too, and a step is bisected.\n"
        "\n"
        "Examples:\n"
        "  perfgate run --target main\n"
        "  perfgate run --worktree --only parse\n"
        "  perfgate run --profile release --out perf-report\n"
        "  perfgate run --profile nightly --history history.db\n",
    .options = {plan_option_table, measure_option_table, run_option_table, nightly_option_table},
    .run = run_gate,
};
