#include "run/staging.h"

#include "base/interrupt.h"
#include "base/secrets.h"

bool staging_set_up(Staging *staging, Bench *bench, Sample *samples, Error *error) {
    EACH_ARM (arm) {
        if (!bench_has_arm(bench, arm))
            continue;
        staging->begun[arm] = true;
        Hook hook = {"setup", &bench->benchmark->setup, NULL};
        if (command_is_set(hook.command) && !keeper_open(&staging->keepers[arm], error))
            return false;
        hook.keeper = staging->keepers[arm];
        if (!bench_hook(bench, bench->arena, arm, &hook, &samples[arm], error))
            return false;
    }
    return true;
}

void staging_tear_down(Staging *staging, Bench *bench) {
    Hook hook = {"teardown", &bench->benchmark->teardown, NULL};
    interrupt_begin_cleanup();
    EACH_ARM (arm) {
        Sample sample = {0};
        Error error;
        if (staging->begun[arm] && !bench_hook(bench, bench->arena, arm, &hook, &sample, &error))
            sample.reason =
                text_format(bench->arena, "could not run `teardown`: %s", error.message);
        if (sample.reason) {
            const char *message =
                text_format(bench->arena, "the %s %s", arm_names[arm], sample.reason);
            warnings_add(bench->arena, &bench->warnings,
                         (Warning){"teardown_failed", secrets_redact(bench->arena, message),
                                   "what it should have removed may still be there"});
        }
        keeper_close(staging->keepers[arm]);
    }
    interrupt_end_cleanup();
    *staging = (Staging){0};
}
