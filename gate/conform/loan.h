// Lending the candidate's cases to the base's built tree, for the length of a sweep.
//
// Only what cannot be the program under test is lent: the cases, and new files beside them. Were a
// changed file next to a case lent too, both sides might run the candidate's code, and match. For
// the same reason a file that `run` names is never lent, even when it is a case.
#pragma once

#include "tree/site.h"

typedef struct {
    const char *path;
    const char *displaced; // where what stood at `path` is kept; NULL when nothing did
} LentFile;

typedef struct {
    Arena *arena;
    const char *from, *to; // the candidate's tree and the base's
    const char *store;     // a folder for what is displaced
    const Suite *suite;
    VEC(LentFile) lent;
    Strings withheld; // changed files beside the cases, of which the base keeps its own
} Loan;

MUST_CHECK bool loan_make(Loan *loan, const Strings *cases, const Strings *changed_paths,
                          Error *error);

// Takes a zeroed Loan, and one that loan_make left half made.
MUST_CHECK bool loan_return(Loan *loan, Error *error);
