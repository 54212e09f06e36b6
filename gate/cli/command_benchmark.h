// A benchmark that is described on the command line and not in a policy.
#pragma once

#include "cli/command.h"
#include "model/settings.h"

extern const CliOption command_benchmark_option_table[];

MUST_CHECK bool cli_command_benchmark(const Cli *cli, const char *name, const char *command,
                                      Benchmark *benchmark, Error *error);
