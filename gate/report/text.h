// The report for a terminal or a log.
#pragma once

#include "base/buffer.h"
#include "model/result.h"

void report_text(Buffer *out, const Result *result, bool colour);
