#include "cli/arguments.h"

#include "cli/commands.h"
#include "model/units.h"

#include <stdlib.h>
#include <string.h>

static bool find_option(Cli *cli, const CliCommand *command, const char *word,
                        const CliOption **found, Error *error) {
    const char *typed = text_slice(cli->arena, word, strcspn(word, "="));
    const char *name = text_equal(typed, "-h") ? "help" : typed + strspn(typed, "-");
    CliOptions options = cli_command_options(cli->arena, command);
    Strings names = {0};
    VEC_EACH (option, &options) {
        *found = *option;
        if (text_equal((*option)->name, name) && (typed[1] == '-' || text_equal(typed, "-h")))
            return true;
        VEC_PUSH(cli->arena, &names, (*option)->name);
    }
    const char *nearest = text_nearest(name, names.items, names.count);
    error_set(error, ERROR_USAGE, "`perfgate %s` has no option %s", command->name, typed);
    return nearest ? HINT(error, "did you mean --%s?", nearest)
                   : HINT(error, "`perfgate %s --help` lists the options", command->name);
}

// Takes the option at **words, and its value.
static bool take_option(Cli *cli, const CliCommand *command, char ***words, Error *error) {
    const CliOption *option;
    if (!find_option(cli, command, **words, &option, error))
        return false;
    const char *equals = strchr(**words, '='), *next = (*words)[1];
    const char *value = equals ? equals + 1 : "";
    if (equals && !option->value)
        return FAIL(error, ERROR_USAGE, "--%s takes no value", option->name);
    if (!equals && option->value && next && !text_starts_with(next, "--"))
        value = *++*words;
    if (option->value && !*value) {
        error_set(error, ERROR_USAGE, "--%s needs a value", option->name);
        return HINT(error, "write --%s %s; if a variable gives the value, it may be empty",
                    option->name, option->value);
    }
    const char *earlier = cli_text(cli, option->name);
    if (earlier && !option->repeats && !text_equal(earlier, value))
        return FAIL(error, ERROR_USAGE, "--%s is given twice", option->name);
    VEC_PUSH(cli->arena, &cli->values, (CliValue){option->name, value});
    return true;
}

static bool check_operands(const Cli *cli, const CliCommand *command, Error *error) {
    if (cli->operands.count < command->min_operands)
        error_set(error, ERROR_USAGE, "`perfgate %s` needs %s", command->name, command->operands);
    else if (cli->operands.count > command->max_operands)
        error_set(error, ERROR_USAGE, "unexpected argument \"%s\"",
                  cli->operands.items[command->max_operands]);
    else
        return true;
    return HINT(error, "usage: perfgate %s [OPTION...] %s", command->name,
                command->operands ? command->operands : "");
}

bool cli_parse(Cli *cli, const CliCommand *command, char **words, Error *error) {
    bool options_ended = false;
    for (; *words; words++) {
        if (options_ended || **words != '-' || !(*words)[1])
            VEC_PUSH(cli->arena, &cli->operands, *words);
        else if (text_equal(*words, "--"))
            options_ended = true;
        else if (!take_option(cli, command, &words, error))
            return false;
    }
    return cli_flag(cli, "help") || check_operands(cli, command, error);
}

const char *cli_text(const Cli *cli, const char *name) {
    VEC_EACH (given, &cli->values)
        if (text_equal(given->name, name))
            return given->value;
    return NULL;
}

bool cli_flag(const Cli *cli, const char *name) {
    return cli_text(cli, name) != NULL;
}

Strings cli_texts(const Cli *cli, const char *name) {
    Strings texts = {0};
    VEC_EACH (given, &cli->values)
        if (text_equal(given->name, name))
            VEC_PUSH(cli->arena, &texts, given->value);
    return texts;
}

static bool fail_value(const Cli *cli, const char *name, const char *expected, Error *error) {
    return FAIL(error, ERROR_USAGE, "--%s takes %s, not \"%s\"", name, expected,
                cli_text(cli, name));
}

bool cli_integer(const Cli *cli, const char *name, int least, int most, int *value, Error *error) {
    const char *text = cli_text(cli, name);
    if (!text)
        return true;
    char *end;
    long long number = strtoll(text, &end, 10);
    if (*end || number < least || number > most)
        return fail_value(
            cli, name, text_format(cli->arena, "a whole number from %d to %d", least, most), error);
    *value = (int)number;
    return true;
}

bool cli_duration(const Cli *cli, const char *name, double *seconds, Error *error) {
    const char *text = cli_text(cli, name);
    if (!text)
        return true;
    Quantity quantity;
    if (!quantity_parse(cli->arena, text, &quantity) || !text_equal(quantity.unit, UNIT_SECONDS) ||
        quantity.value <= 0)
        return fail_value(cli, name, "a duration with its unit, such as 90s or 10m", error);
    *seconds = quantity.value;
    return true;
}

bool cli_percent(const Cli *cli, const char *name, double *fraction, Error *error) {
    const char *text = cli_text(cli, name);
    return !text || (percent_parse(text, fraction) && *fraction >= 0) ||
           fail_value(cli, name, "a percentage with its sign, such as 5%", error);
}

bool cli_choice(const Cli *cli, const char *name, const char *const *choices, int *index,
                Error *error) {
    const char *text = cli_text(cli, name);
    if (!text)
        return true;
    Strings listed = {0};
    for (int i = 0; choices[i]; i++) {
        if (text_equal(choices[i], text)) {
            *index = i;
            return true;
        }
        VEC_PUSH(cli->arena, &listed, choices[i]);
    }
    return fail_value(cli, name,
                      text_format(cli->arena, "one of %s", text_join(cli->arena, &listed, ", ")),
                      error);
}
