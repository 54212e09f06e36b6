// How often the verdict on a soak is red, on seeded series of three arms.
#include "verdict/seeded_soak.h"

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    static const struct {
        double in_base, in_candidate;
    } columns[] = {{0, 0}, {1, 1}, {1, 0}, {0, 1}, {1, 3}};
    if (count != 3) {
        fputs("usage: soak_bench SEED SOAKS_OF_EACH_KIND\n", stderr);
        return 2;
    }
    Random random = {strtoull(arguments[1], NULL, 10)};
    const int trials = (int)strtol(arguments[2], NULL, 10);
    printf("red, when the fault is in\n%-20s%12s%12s%12s%12s%12s\n", "", "no arm", "all arms",
           "the base", "candidate", "all, 3x");
    bool met = true;
    for (Fault fault = FAULT_LEAK; fault < FAULT_COUNT; fault++) {
        printf("%-20s", fault_names[fault]);
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            double red = 0;
            for (int trial = 0; trial < trials; trial++)
                red += seeded_soak_is_red(random_next(&random), fault, columns[i].in_base,
                                          columns[i].in_candidate);
            red /= trials;
            printf("%11.1f%%", 100 * red);
            met &= columns[i].in_candidate > columns[i].in_base ? red >= 0.95 : red <= 0.01;
        }
        putchar('\n');
    }
    return met ? 0 : 1;
}
