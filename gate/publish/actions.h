// What a job on GitHub Actions can show without a token. Elsewhere these do nothing.
#pragma once

#include "publish/target.h"

void actions_write_summary(Publisher *publisher);
void actions_annotate(Publisher *publisher);

// Adds to the summary why there is no comment, and the workflow that would post one.
void actions_add_fork_recipe(Publisher *publisher);
