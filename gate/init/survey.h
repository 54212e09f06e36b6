// The files of a project, without what is ignored, built, vendored or hidden.
#pragma once

#include "base/map.h"
#include "repo/repo.h"

typedef struct {
    Arena *arena;
    Repo *repo;
    const char *root;
    Strings files; // relative to the root, the shallowest first
    Map index;
} Survey;

Survey survey_take(Arena *arena, Repo *repo);

bool survey_has(const Survey *survey, const char *path);
// The files that match any of the globs, which are as in .gitignore and separated by spaces.
Strings survey_match(const Survey *survey, const char *globs);
// Those of them that hold `text`.
Strings survey_grep(const Survey *survey, const char *globs, const char *text);
// A file as UTF-8 with LF line ends; "" when it is absent, huge or binary.
NEVER_NULL char *survey_read(Arena *arena, const Survey *survey, const char *path);

// A file's folder; "" at the root.
NEVER_NULL const char *folder_of(Arena *arena, const char *path);
// The reverse: the path of `name` in `folder`.
NEVER_NULL const char *path_in(Arena *arena, const char *folder, const char *name);
// `path` as seen from `folder`; NULL when it is not inside.
const char *path_inside(const char *folder, const char *path);
