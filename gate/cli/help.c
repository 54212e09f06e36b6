#include "cli/help.h"

#include "base/buffer.h"
#include "cli/commands.h"

#include <string.h>

enum { HELP_WIDTH = 80, OPTION_COLUMN = 24 };

const char *help_overview(Arena *arena) {
    static const char *const headings[] = {"The gate", "Setting up", "Finding causes", "Results"};
    Buffer out = {.arena = arena};
    buffer_add(&out, "perfgate: a release gate for performance\n\n"
                     "Usage: perfgate COMMAND [OPTION...]\n");
    for (size_t group = 0; group < COUNT_OF(headings); group++) {
        size_t listed = 0;
        for (const CliCommand *const *command = cli_commands; *command; command++) {
            if ((*command)->group != group)
                continue;
            if (!listed++)
                buffer_format(&out, "\n%s:\n", headings[group]);
            buffer_format(&out, "  %-10s %s\n", (*command)->name, (*command)->summary);
        }
    }
    buffer_add(&out, "\n`perfgate COMMAND --help` describes a command, and `perfgate --version` "
                     "gives\nthe version. Exit status: 0 green, 1 red, 2 no verdict, 128+N after "
                     "signal N.\n");
    return buffer_text(&out);
}

// Continues a line that has reached OPTION_COLUMN.
static void add_wrapped(Buffer *out, const char *text) {
    size_t column = OPTION_COLUMN;
    while (*text) {
        size_t length = strcspn(text, " ");
        if (column > OPTION_COLUMN && column + 1 + length > HELP_WIDTH) {
            buffer_format(out, "\n%*s", OPTION_COLUMN, "");
            column = OPTION_COLUMN;
        }
        buffer_format(out, "%s%.*s", column > OPTION_COLUMN ? " " : "", (int)length, text);
        column += length + (column > OPTION_COLUMN);
        text += length + strspn(text + length, " ");
    }
    buffer_add_char(out, '\n');
}

const char *help_for_command(Arena *arena, const CliCommand *command) {
    Buffer out = {.arena = arena};
    buffer_format(&out, "Usage: perfgate %s [OPTION...]%s%s\n\n%s\n\nOptions:\n", command->name,
                  command->operands ? " " : "", command->operands ? command->operands : "",
                  text_trim(text_copy(arena, command->description ? command->description
                                                                  : command->summary)));
    CliOptions options = cli_command_options(arena, command);
    VEC_EACH (entry, &options) {
        const CliOption *option = *entry;
        const char *left =
            text_format(arena, "  --%s %s", option->name, option->value ? option->value : "");
        if (strlen(left) < OPTION_COLUMN)
            buffer_format(&out, "%-*s", OPTION_COLUMN, left);
        else
            buffer_format(&out, "%s\n%*s", left, OPTION_COLUMN, "");
        add_wrapped(&out, option->help);
    }
    return buffer_text(&out);
}
