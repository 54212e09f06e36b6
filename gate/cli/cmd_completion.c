#include "base/embed.h"
#include "cli/completion.h"
#include "cli/output.h"
#include "model/settings.h"

#include <stdint.h>

EMBED(bash_completion, "gate/cli/shells/perfgate.bash");
EMBED(zsh_completion, "gate/cli/shells/perfgate.zsh");
EMBED(fish_completion, "gate/cli/shells/perfgate.fish");

static const CliOption options[] = {
    {"offers", NULL, "what the scripts call: list what can follow the words after --", false},
    {0},
};

static const char *script_for(const Strings *operands) {
    const Pair scripts[] = {
        {"bash", bash_completion}, {"zsh", zsh_completion}, {"fish", fish_completion}};
    for (size_t i = 0; operands->count == 1 && i < COUNT_OF(scripts); i++)
        if (text_equal(operands->items[0], scripts[i].name))
            return scripts[i].value;
    return NULL;
}

static bool run_completion(Cli *cli, Error *error) {
    const char *text = cli_flag(cli, "offers") ? completion_offers(cli->arena, &cli->operands)
                                               : script_for(&cli->operands);
    if (!text) {
        error_set(error, ERROR_USAGE, "`perfgate completion` needs the name of one shell");
        return HINT(error, "give bash, zsh or fish");
    }
    cli_print_document(cli, text);
    return true;
}

const CliCommand completion_command = {
    .name = "completion",
    .group = GROUP_SET_UP,
    .summary = "print a shell's completion script",
    .operands = "bash | zsh | fish",
    .description =
        "Completes commands, options, revisions, and the policy's benchmarks and profiles.\n"
        "`make install` puts the scripts where the shells find them. Without it:\n"
        "\n"
        "  source <(perfgate completion bash)\n"
        "  perfgate completion fish | source\n",
    .max_operands = SIZE_MAX,
    .options = {options},
    .run = run_completion,
};
