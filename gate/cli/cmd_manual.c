#include "base/buffer.h"
#include "base/embed.h"
#include "cli/commands.h"
#include "cli/output.h"

#include <ctype.h>
#include <string.h>

// The sections that are not made from the commands. @COMMANDS@ marks their place.
EMBED(manual_frame, "gate/cli/manual.roff");

static void add_escaped(Buffer *out, const char *text) {
    buffer_add(out, *text == '.' ? "\\&" : "");
    for (; *text; text++) {
        static const char *const escapes[] = {"\\-", "\\e", "\\(aq", "\\(ga", "\\(dq", "\\(ti"};
        static const char special[] = "-\\'`\"~";
        const char *found = strchr(special, *text);
        if (found)
            buffer_add(out, escapes[found - special]);
        else
            buffer_add_char(out, *text);
    }
}

// An indented line is an example, and keeps its shape.
static void add_description(Buffer *out, const char *description) {
    char *cursor = text_trim(text_copy(out->arena, description));
    bool in_example = false;
    for (const char *line; (line = text_next_line(&cursor));) {
        if (in_example != (*line == ' '))
            buffer_add(out, in_example ? ".EE\n" : ".EX\n");
        in_example = *line == ' ';
        add_escaped(out, line);
        buffer_add(out, *line ? "\n" : ".PP\n");
    }
    buffer_add(out, in_example ? ".EE\n" : "");
}

static void add_option(Buffer *out, const CliOption *option) {
    buffer_add(out, ".TP\n\\fB\\-\\-");
    add_escaped(out, option->name);
    buffer_add(out, option->value ? "\\fI " : "");
    add_escaped(out, option->value ? option->value : "");
    buffer_add(out, "\\fR\n");
    add_escaped(out, option->help);
    buffer_add_char(out, '\n');
}

static void add_command(Buffer *out, const CliCommand *command) {
    buffer_format(out, ".SS perfgate %s%s", command->name, command->operands ? " " : "");
    add_escaped(out, command->operands ? command->operands : "");
    buffer_format(out, "\n%c", toupper((unsigned char)*command->summary));
    add_escaped(out, command->summary + 1);
    buffer_add(out, text_ends_with(command->summary, "?") ? "\n.PP\n" : ".\n.PP\n");
    add_description(out, command->description);
    for (size_t i = 0; i < COUNT_OF(command->options); i++)
        for (const CliOption *option = command->options[i]; option && option->name; option++)
            add_option(out, option);
}

static bool run_manual(Cli *cli, Error *error) {
    (void)error;
    Buffer commands = {.arena = cli->arena};
    for (CliGroup group = GROUP_GATE; group <= GROUP_RESULTS; group++)
        for (const CliCommand *const *command = cli_commands; *command; command++)
            if ((*command)->group == group)
                add_command(&commands, *command);
    const char *page = text_replace(cli->arena, manual_frame, "@VERSION@", PERFGATE_VERSION);
    cli_print_document(cli, text_replace(cli->arena, page, "@COMMANDS@\n", buffer_text(&commands)));
    return true;
}

const CliCommand manual_command = {
    .name = "manual",
    .group = GROUP_SET_UP,
    .summary = "print the manual page",
    .description =
        "The page is in roff. After `make install`, `man perfgate` shows it. Without it:\n"
        "\n"
        "  perfgate manual | man -l -\n",
    .run = run_manual,
};
