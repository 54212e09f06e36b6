#pragma once

// The control is the base's code again: its true change is zero, so it reads the rig's own error.
typedef enum { ARM_BASE, ARM_CONTROL, ARM_CANDIDATE } Arm;
#define ARM_COUNT 3

// "base", "control", "candidate", NULL
extern const char *const arm_names[];

#define EACH_ARM(arm)                                                                              \
    for (Arm arm = ARM_BASE; (arm) < ARM_COUNT; (arm)++) /* NOLINT(bugprone-macro-parentheses) */
