// libFuzzer's entry. The variable FUZZ_TARGET names the target.
#include "targets.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
        if (text_equal(target->name, getenv("FUZZ_TARGET"))) {
            fuzz_feed(target, data, size);
            return 0;
        }
    }
    fputs("FUZZ_TARGET names no target of tests/fuzz/targets.c\n", stderr);
    exit(2);
}
