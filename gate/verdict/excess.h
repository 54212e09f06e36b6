// How much of a symptom in the candidate's series the base and the control do not have.
#pragma once

#include "model/arm.h"
#include "verdict/trend.h"

// Sizes are in the series' unit, and positive when worse.
typedef struct {
    double reference;    // what the worse of base and control has of it
    double excess;       // what the candidate has beyond that
    double disagreement; // between base and control
} Excess;

// `trends` are by arm. The symptom's points are those of the candidate's series.
Excess excess_of(const Trend *trends, Pattern pattern, const Symptom *symptom);

// The same for where the series stand in their later half, however they got there.
Excess excess_of_level(const Trend *trends);

// The median of the points between two shares of a series' length.
double trend_level(const Trend *trend, double from, double to);
