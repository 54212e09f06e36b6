// Conformance suites in the text report.
#pragma once

#include "base/buffer.h"
#include "model/suite_result.h"

void report_suites(Buffer *out, const SuiteResults *suites, bool colour);
