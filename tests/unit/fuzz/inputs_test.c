// Feeds each fuzz target its seeds and past finds, whole and cut short.
#include "../../fuzz/targets.h"
#include "base/files.h"
#include "support/test.h"

TEST(no_kept_input_breaks_its_parser) {
    for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
        const char *folder = path_join(test_arena, "tests/fuzz/inputs", target->name);
        Strings names = {0};
        assert_ok(folder_list(test_arena, folder, &names, test_error));
        require(names.count, "%s has no inputs", folder);
        VEC_EACH (name, &names) {
            Bytes input;
            assert_ok(file_read(test_arena, path_join(test_arena, folder, *name), MIB, &input,
                                test_error));
            print_message("%s/%s\n", folder, *name);
            for (size_t eighths = 0; eighths <= 8; eighths++)
                fuzz_feed(target, input.data, input.size * eighths / 8);
        }
    }
}

RUN_TESTS(CASE(no_kept_input_breaks_its_parser))
