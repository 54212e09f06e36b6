#pragma once

#include "base/buffer.h"
#include "conform/answer.h"

// Shows the first lines in which two outputs differ, without a final line end.
void difference_describe(Buffer *out, const Answer *reference, const Answer *candidate);
