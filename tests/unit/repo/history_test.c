#include "base/buffer.h"
#include "base/random.h"
#include "repo/fixture.h"
#include "support/test.h"

#define RANDOM_COMMITS 40

static MergeBase merge_base(Repo *repo, const char *candidate, const char *target) {
    MergeBase base;
    assert_ok(repo_merge_base(test_arena, repo, fixture_commit(repo, candidate),
                              fixture_commit(repo, target), &base, test_error));
    return base;
}

// Many commits share a second, as they do after a rebase.
static void make_random_history(Random *random) {
    Buffer script = {.arena = test_arena};
    buffer_add(&script, "git fast-import --quiet <<END\n");
    size_t time = 1700000000;
    for (size_t i = 1; i <= RANDOM_COMMITS; i++) {
        time += random_below(random, 8) == 0;
        buffer_format(
            &script,
            "commit refs/heads/c%zu\nmark :%zu\ncommitter t <t@t> %zu +0000\ndata 3\n%03zu\n", i, i,
            time, i);
        size_t parent = i > 1 ? i - 1 - random_below(random, i > 4 ? 4 : 1) : 0;
        size_t merged =
            i > 2 && random_below(random, 3) == 0 ? 1 + random_below(random, i - 1) : parent;
        if (parent)
            buffer_format(&script, "from :%zu\n", parent);
        if (merged != parent)
            buffer_format(&script, "merge :%zu\n", merged);
    }
    buffer_add(&script, "END\n");
    shell(buffer_text(&script));
}

static const char *sorted_ids(const Commits *commits) {
    Strings ids = {0};
    VEC_EACH (commit, commits)
        VEC_PUSH(test_arena, &ids, commit->id);
    strings_sort(&ids);
    return text_join(test_arena, &ids, "\n");
}

TEST(merge_bases_and_ranges_agree_with_git_on_random_histories) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        Random random = {seed};
        fixture_start();
        make_random_history(&random);
        Repo *repo = fixture_open(".");
        for (int pair = 0; pair < 12; pair++) {
            const char *one = fixture_commit(
                repo, text_format(test_arena, "c%zu", 1 + random_below(&random, RANDOM_COMMITS)));
            const char *other = fixture_commit(
                repo, text_format(test_arena, "c%zu", 1 + random_below(&random, RANDOM_COMMITS)));
            assert_contains(
                shell(text_format(test_arena, "git merge-base --all %s %s", one, other)),
                test_or_null(merge_base(repo, one, other).commit));
            Commits commits;
            assert_ok(
                repo_commits_between(test_arena, repo, other, one, &commits, NULL, test_error));
            const char *expected = shell(text_format(
                test_arena,
                "git rev-list %s >../all; git rev-list %s | grep -vxFf ../all | LC_ALL=C sort",
                other, one));
            assert_string_equal(sorted_ids(&commits), expected);
        }
    }
}

static void make_merge(void) {
    shell("save root; save fork; git checkout -qb feature; save one; save two; git checkout -q "
          "main; save tip\n"
          "git checkout -qb merged; git merge -q --no-ff -m merge feature");
}

TEST(a_shallow_merge_has_its_merge_base_also_in_a_linked_work_tree) {
    fixture_start();
    make_merge();
    shell("git clone -q --depth 2 -b merged file://$PWD ../clone; git -C ../clone worktree add -q "
          "--detach ../linked");
    Repo *repo = fixture_open("../linked");
    assert_true(repo_is_shallow(repo));
    assert_string_equal(test_or_null(merge_base(repo, "HEAD", "tip").commit),
                        fixture_commit(repo, "tip"));
    MergeBase unknown = merge_base(repo, "two", "tip");
    assert_null(unknown.commit);
    assert_true(unknown.history_missing);

    Commits commits;
    bool complete = true;
    const char *tip = fixture_commit(repo, "tip"), *head = fixture_commit(repo, "HEAD");
    assert_ok(repo_commits_between(test_arena, repo, tip, head, &commits, &complete, test_error));
    assert_int_equal(commits.count, 2);
    assert_false(complete);
    assert_false(repo_first_parent_line(test_arena, repo, tip, fixture_commit(repo, "two"),
                                        &commits, test_error));
    assert_contains(test_error->hint, "git fetch --unshallow");
}

TEST(a_commit_of_the_base_is_not_the_candidates_when_the_link_is_missing) {
    fixture_start();
    shell("save root; save fork; git branch feature; save a; save b; save tip; git checkout -q "
          "feature; save work\n"
          "git checkout -qb merged main; git merge -q --no-ff -m merge feature\n"
          "git clone -q --depth 3 file://$PWD ../clone");
    Repo *repo = fixture_open("../clone");
    Commits commits;
    bool complete = true;
    assert_ok(repo_commits_between(test_arena, repo, fixture_commit(repo, "tip"),
                                   fixture_commit(repo, "HEAD"), &commits, &complete, test_error));
    require(commits.count == 2, "%zu commits", commits.count);
    assert_string_equal(commits.items[1].subject, "work");
    assert_false(complete);
}

TEST(the_first_parent_line_runs_from_the_oldest_to_the_candidate) {
    fixture_start();
    make_merge();
    Repo *repo = fixture_open(".");
    Commits line;
    assert_ok(repo_first_parent_line(test_arena, repo, fixture_commit(repo, "root"),
                                     fixture_commit(repo, "HEAD"), &line, test_error));
    require(line.count == 3, "%zu commits", line.count);
    assert_string_equal(line.items[0].subject, "fork");
    assert_string_equal(line.items[1].subject, "tip");
    assert_string_equal(line.items[2].subject, "merge");
}

TEST(unrelated_histories_have_no_merge_base_and_lack_nothing) {
    fixture_start();
    shell("save one; git checkout -q --orphan other; save two");
    MergeBase base = merge_base(fixture_open("."), "one", "two");
    assert_null(base.commit);
    assert_false(base.history_missing);
}

TEST(the_nearest_tag_is_a_release_before_the_commit) {
    fixture_start();
    shell("save v1.0.0; git branch side; save plain; save v1.1.0; git tag -a -m . v1.10.0; save "
          "v2.0.0-rc.1\n"
          "git checkout -q side; save fix; git checkout -q main; git merge -q --no-ff -m merge "
          "side; save v2.0.0");
    Repo *repo = fixture_open(".");
    const char *head = fixture_commit(repo, "HEAD");
    Tag tag;
    assert_ok(repo_nearest_tag(test_arena, repo, "v*", head, false, &tag, test_error));
    assert_string_equal(tag.name, "v1.10.0");
    assert_string_equal(tag.commit, fixture_commit(repo, "v1.1.0"));
    assert_ok(repo_nearest_tag(test_arena, repo, "v*", head, true, &tag, test_error));
    assert_string_equal(tag.name, "v2.0.0");
    assert_false(repo_nearest_tag(test_arena, repo, "release-*", head, false, &tag, test_error));
    assert_contains(test_error->message, "no tag");

    shell("git clone -q --depth 1 file://$PWD ../clone");
    assert_false(repo_nearest_tag(test_arena, fixture_open("../clone"), "v*", head, false, &tag,
                                  test_error));
    assert_contains(test_error->hint, "git fetch --unshallow --tags origin");
}

TEST(prereleases_are_told_from_releases) {
    static const char *const early[] = {"v1.0.0-rc.1", "v1.0.0-1",     "v1.0-beta",    "3.12.0a1",
                                        "v2.0rc2",     "v5.0.0.M1",    "1.0-SNAPSHOT", "1.0.dev3",
                                        "v2-alpha",    "log4j-2.1-rc1"};
    static const char *const final[] = {"v1.0.0",         "v1.0.0+beta", "release-2026-01-05",
                                        "OpenSSL_1_1_1b", "v3",          "x264-dev-tools-1.2",
                                        "5.3.0.RELEASE",  "stable"};
    for (size_t i = 0; i < COUNT_OF(early); i++)
        require(tag_is_prerelease(early[i]), "%s", early[i]);
    for (size_t i = 0; i < COUNT_OF(final); i++)
        require(!tag_is_prerelease(final[i]), "%s", final[i]);
}

TEST(the_commit_before_a_time_is_on_the_first_parent_line) {
    fixture_start();
    shell("at() { export GIT_COMMITTER_DATE=\"$((1700000000 + $1)) +0000\"; }\n"
          "at 0; save first; git checkout -qb side; at 20; save aside; git checkout -q main; at "
          "10; save second\n"
          "at 30; git merge -q --no-ff -m merge side");
    Repo *repo = fixture_open(".");
    const char *head = fixture_commit(repo, "HEAD"), *found = NULL;
    assert_ok(repo_commit_before(test_arena, repo, head, 1700000025, &found, test_error));
    assert_string_equal(found, fixture_commit(repo, "second"));
    assert_false(repo_commit_before(test_arena, repo, head, 1600000000, &found, test_error));
    assert_contains(test_error->message, "no commit is that old");
}

RUN_TESTS(CASE(merge_bases_and_ranges_agree_with_git_on_random_histories),
          CASE(a_shallow_merge_has_its_merge_base_also_in_a_linked_work_tree),
          CASE(a_commit_of_the_base_is_not_the_candidates_when_the_link_is_missing),
          CASE(the_first_parent_line_runs_from_the_oldest_to_the_candidate),
          CASE(unrelated_histories_have_no_merge_base_and_lack_nothing),
          CASE(the_nearest_tag_is_a_release_before_the_commit),
          CASE(prereleases_are_told_from_releases),
          CASE(the_commit_before_a_time_is_on_the_first_parent_line))
