#pragma once

#include "cli/command.h"

NEVER_NULL const char *help_overview(Arena *arena);
NEVER_NULL const char *help_for_command(Arena *arena, const CliCommand *command);
