// Forge tokens, and values that a policy took from the environment, stay out of measured
// programs, logs and results.
#pragma once

#include "base/text.h"

// Whether a variable of this name holds a forge's or a CI system's token.
bool secret_is_token_name(const char *name);

// Moves the tokens out of this process's environment, where children could read them through
// /proc, and with them any variable that quotes one. Call it first in main.
void secrets_withdraw(void);

bool secrets_withdrawn(void);

// getenv that also sees what was withdrawn.
const char *secret_getenv(const char *name);

// Adds a value to those that secrets_redact hides. It is copied.
void secrets_remember(const char *value);

// `text` with every known secret replaced by "***"; `text` itself when it holds none.
NEVER_NULL const char *secrets_redact(Arena *arena, const char *text);
