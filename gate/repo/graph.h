// The commit graph as far as this clone has it.
//
// libgit2 1.5 walks past a shallow clone's boundary and fails, and later versions hide that the
// boundary's commits have parents. Commits are therefore parsed here: a parent that has not been
// fetched is then known to be missing, which is not the same as there being none.
#pragma once

#include "repo/internal.h"

typedef struct Node {
    const char *id;
    bool loaded, missing;
    int64_t time;
    VEC(struct Node *) parents; // not loaded until graph_load_parents
    unsigned walk, marks;
} Node;
typedef VEC(Node *) Nodes;

// Fails when the commit is missing.
MUST_CHECK bool graph_node(Repo *repo, const char *id, Node **node, Error *error);
// Returns whether all are present.
bool graph_load_parents(Repo *repo, Node *node);

// A walk visits the newest commit first. A repository has one at a time.
typedef struct {
    Repo *repo;
    Arena *arena;
    VEC(struct Queued {
        Node *node;
        size_t order;
    })
    queue;
    size_t pushed;
    Nodes marked;
} Walk;

Walk walk_start(Arena *arena, Repo *repo);
unsigned walk_marks(const Walk *walk, const Node *node);
// Queues the commit, unless it is missing or has all these marks already.
void walk_mark(Walk *walk, Node *node, unsigned marks);
// NULL at the end.
Node *walk_next(Walk *walk);

// The error for history that has not been fetched. Always false.
bool fail_history_missing(Arena *arena, const Repo *repo, const char *wanted, Error *error);
