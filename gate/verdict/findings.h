// Puts a symptom into words: its kind, its risk, its size in the user's terms, and likely causes.
#pragma once

#include "verdict/trend.h"

Finding finding_of(Arena *arena, const Trend *trend, Pattern pattern, const Symptom *symptom);

Pattern finding_pattern(const Finding *finding);

// A gated one before any other, then the riskiest; NULL when there are none.
const Finding *findings_worst(const Findings *findings);

// A clause such as "a leak in memory (high risk) and 2 more findings".
NEVER_NULL const char *findings_summary(Arena *arena, const Findings *findings);
