#include "cli/measure_options.h"

#include "base/clock.h"
#include "base/random.h"

#include <limits.h>

const CliOption measure_option_table[] = {
    {.name = "deadline",
     .value = "DURATION",
     .help = "start no round after this long; what was not measured by then gives no verdict"},
    {.name = "seed", .value = "N", .help = "repeat the order of the arms of an earlier run"},
    {.name = "out", .value = "DIR", .help = "save the run here (default .perfgate/runs/ID)"},
    {0},
};

bool cli_measure_options(const Cli *cli, MeasureOptions *options, Error *error) {
    *options = (MeasureOptions){.seed = random_fresh_seed(), .out = cli_text(cli, "out")};
    double allowed = 0;
    if (!cli_integer(cli, "seed", 0, INT_MAX, &options->seed, error) ||
        !cli_duration(cli, "deadline", &allowed, error))
        return false;
    options->deadline = allowed > 0 ? clock_now() + allowed : 0;
    return true;
}
