#include "cli/commands.h"

// The build writes commands.inc: a line for each cmd_NAME.c.
#define COMMAND(name) extern const CliCommand name##_command;
#include "commands.inc"
#undef COMMAND

#define COMMAND(name) &name##_command,
const CliCommand *const cli_commands[] = {
#include "commands.inc"
    NULL};

const CliOption common_option_table[] = {
    {.name = "json", .help = "print one JSON document and nothing else on standard output"},
    {.name = "help", .help = "show this help"},
    {0},
};

bool cli_find_command(const char *name, const CliCommand **command, Error *error) {
    const char *names[COUNT_OF(cli_commands)] = {0};
    for (size_t i = 0; cli_commands[i]; i++) {
        *command = cli_commands[i];
        names[i] = (*command)->name;
        if (text_equal(names[i], name))
            return true;
    }
    const char *nearest = text_nearest(name, names, COUNT_OF(names));
    error_set(error, ERROR_USAGE, "unknown command \"%s\"", name);
    return nearest ? HINT(error, "did you mean `perfgate %s`?", nearest)
                   : HINT(error, "`perfgate --help` lists the commands");
}

CliOptions cli_command_options(Arena *arena, const CliCommand *command) {
    CliOptions options = {0};
    for (size_t i = 0; i <= COUNT_OF(command->options); i++) {
        const CliOption *table =
            i < COUNT_OF(command->options) ? command->options[i] : common_option_table;
        for (; table && table->name; table++)
            VEC_PUSH(arena, &options, table);
    }
    return options;
}
