// The plain way to compare two commands: `rotate SECONDS BASE... -- CANDIDATE...` runs them in
// alternating order for that long and prints both wall times of each round.
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double time_run(char **command, const posix_spawn_file_actions_t *actions) {
    pid_t child;
    int status;
    double began = now();
    if (posix_spawnp(&child, command[0], actions, NULL, command, environ) != 0 ||
        waitpid(child, &status, 0) < 0 || status != 0)
        exit(1);
    return now() - began;
}

int main(int count, char **words) {
    int divider = 3;
    while (divider < count && strcmp(words[divider], "--") != 0)
        divider++;
    if (divider + 1 >= count)
        return 2;
    words[divider] = NULL;
    char **commands[] = {words + 2, words + divider + 1};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    double end = now() + strtod(words[1], NULL);
    // Round 0 is warm-up.
    for (int round = 0; round < 3 || now() < end; round++) {
        double times[2];
        for (int turn = 0; turn < 2; turn++)
            times[(round + turn) % 2] = time_run(commands[(round + turn) % 2], &actions);
        if (round)
            printf("%.9f %.9f\n", times[0], times[1]);
    }
    return 0;
}
