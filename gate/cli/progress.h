// Events on standard error: one line that is redrawn on a terminal, plain lines in a log.
#pragma once

#include "model/event.h"

EventSink progress_sink(void);

// Takes the redrawn line away, before anything else is printed.
void progress_clear(void);
