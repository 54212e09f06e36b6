#pragma once

#include "cli/command.h"

// Fills the operands and options from the words after the command's name.
MUST_CHECK bool cli_parse(Cli *cli, const CliCommand *command, char **words, Error *error);
