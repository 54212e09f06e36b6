// libyaml's errors, put in terms of what was typed.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <yaml.h>

// `text` is what the failed parser was reading.
void syntax_explain(Arena *arena, const yaml_parser_t *parser, const char *text, Error *error);
