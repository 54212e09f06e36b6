// Real repositories, made by git in a test's own folder.
#pragma once

#include "repo/repo.h"

// Enters a new folder with an empty repository on `main`, away from the user's git settings.
void fixture_start(void);

// Runs a shell script there, and gives its output without the last line end. The script may call
// `save NAME`, which commits everything and tags the commit as NAME.
const char *shell(const char *script);

// Closed after the test.
Repo *fixture_open(const char *path);
const char *fixture_commit(Repo *repo, const char *name);
