// C and C++ projects: what each build system's files say about the programs they make.
#pragma once

#include "init/draft.h"

typedef struct {
    const char *name;
    const char *build, *run;
    Strings sources;   // relative to the root
    bool is_guessed;   // a function of the project's makes it, presumably under this name
    bool through_make; // `run` is a make target, which takes no options of a harness
    const char *dir;   // of the Makefile that makes it, when that is not the root's
} Program;
typedef VEC(Program) Programs;

typedef struct {
    const char *configure;   // comes before any build; may be NULL
    const char *build;       // of everything
    const char *clean_build; // from nothing, each time that it is run
    const char *test;        // NULL when there are none
    Programs programs;
    Programs inner_programs; // of Makefiles in folders, which the root's may only wrap
} NativeProject;

// Each is false when the root has no file of that build system.
bool read_cmake(const Draft *draft, NativeProject *project);
bool read_meson(const Draft *draft, NativeProject *project);
bool read_make(const Draft *draft, NativeProject *project);

// Those of the `options` that CMake asks for on its way to a program that `file` adds.
Strings cmake_guards(const Draft *draft, const char *file, const char *program,
                     const Strings *options);

// The words of a build file's call or line, without quotes.
Strings build_file_words(Arena *arena, const char *text);

// Adds the build of everything, when the project has one of these build systems.
void native_prepare(Draft *draft);
bool native_propose_build(Draft *draft);
