/* What the public API cannot set up: counters about to grow large, and a container's quota. */
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "native/trial.h"
#include "os/cpus.h"
#include "team/ring.h"

enum { RING_ROUNDS = LONG_RING_LAPS * RING_LAP };

static const int counter_bits[] = {15, 16, 31, 32};

/* Leaves an unused team as it would be after `rounds` rounds, a multiple of RING_ROUNDS. */
static void age_team(struct team *team, uint64_t rounds)
{
    struct ring *ring = ring_of(team);
    EXPECT(ring != NULL);
    for (uint64_t last = rounds - RING_ROUNDS + RING_LAP; last <= rounds; last += RING_LAP)
        flag_raise(&ring_lap(ring, last)->retired, last);
    for (int member = 0; member < team->size; member++)
        team->comms[member].started = team->comms[member].posted = rounds;
}

RANKS_TEST(rounds_count_past_a_power_of_two, 3)
{
    convene_comm *aged;
    EXPECT_OK(convene_dup(comm, &aged));
    EXPECT_OK(convene_barrier(comm));
    if (rank == 0)
        age_team(aged->team, ((UINT64_C(1) << counter_bits[_i]) / RING_ROUNDS) * RING_ROUNDS);
    EXPECT_OK(convene_barrier(comm));
    for (int i = 0; i < 2 * RING_ROUNDS; i++)
        EXPECT_OK(trial_run(aged, plain_scenario((enum kind)(i % KINDS), i % 2 ? 1 : 5000)));
}

/* The new communicator's number differs from the first one's only in a high bit. */
RANKS_TEST(communicators_count_past_a_power_of_two, 2)
{
    convene_comm *late;
    if (rank == 0)
        comm->team->job->teams_created = UINT64_C(1) << counter_bits[_i];
    EXPECT_OK(convene_dup(comm, &late));
    int values[] = {1, 2}, received;
    EXPECT_OK(convene_send(comm, &values[0], 1, CONVENE_INT32, 1 - rank, 0));
    EXPECT_OK(convene_send(late, &values[1], 1, CONVENE_INT32, 1 - rank, 0));
    EXPECT_OK(convene_recv(late, &received, 1, CONVENE_INT32, 1 - rank, 0, NULL));
    EXPECT(received == 2);
}

static const struct container {
    const char *membership;
    struct {
        const char *path, *text;
    } files[2];
    int quota;
} containers[] = {
    {"0::/\n", {{"cpu.max", "100000 100000\n"}}, 1},
    {"0::/\n", {{"cpu.max", "50000 100000\n"}}, 1},
    {"0::/\n", {{"cpu.max", "250000 100000\n"}}, 2},
    {"0::/\n", {{"cpu.max", "max 100000\n"}}, INT_MAX},
    {"0::/\n", {{"cpu.max", "100000 0\n"}}, INT_MAX},
    {"0::/job\n", {{"cpu.max", "300000 100000\n"}, {"job/cpu.max", "800000 100000\n"}}, 3},
    {"0::/job\n", {{"cpu.max", "max 100000\n"}, {"job/cpu.max", "400000 100000\n"}}, 4},
    {"0::/not/mounted\n", {{"cpu.max", "100000 100000\n"}}, 1},
    {"5:cpuset:/\n4:cpu,cpuacct:/\n",
     {{"cpu,cpuacct/cpu.cfs_quota_us", "200000\n"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}},
     2},
    {"4:cpu,cpuacct:/\n",
     {{"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}},
     INT_MAX},
    {"nonsense\n", {{"cpu.max", "100000 100000\n"}}, INT_MAX},
};

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

START_TEST(quota_is_the_tightest_along_the_cgroup_path)
{
    const struct container *container = &containers[_i];
    char folder[] = "/tmp/convene-cgroup-XXXXXX";
    EXPECT(mkdtemp(folder) && chdir(folder) == 0);
    EXPECT(mkdir("job", 0700) == 0 && mkdir("cpu,cpuacct", 0700) == 0);
    write_file("membership", container->membership);
    for (int i = 0; i < 2 && container->files[i].path; i++)
        write_file(container->files[i].path, container->files[i].text);

    int quota = cpus_quota("membership", folder);

    for (int i = 0; i < 2 && container->files[i].path; i++)
        remove(container->files[i].path);
    EXPECT(!remove("membership") && !remove("job") && !remove("cpu,cpuacct") && !remove(folder));
    ck_assert_int_eq(quota, container->quota);
}
END_TEST

static int report_patience(convene_comm *comm, void *patience)
{
    if (convene_rank(comm) == 0)
        *(enum patience *)patience = comm->team->job->patience;
    return 0;
}

START_TEST(ranks_spin_only_with_a_processor_each)
{
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    EXPECT(sched_setaffinity(0, sizeof one, &one) == 0 && unsetenv("CONVENE_CPUS") == 0);
    for (int ranks = 1; ranks <= 2; ranks++) {
        enum patience patience;
        EXPECT_OK(convene_run(ranks, report_patience, &patience));
        EXPECT((patience == PATIENCE_SPIN) == (ranks == 1));
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("internals");
    TCase *tests = add_case(suite, "counters");
    tcase_add_loop_test(tests, rounds_count_past_a_power_of_two, 0, array_length(counter_bits));
    tcase_add_loop_test(tests, communicators_count_past_a_power_of_two, 0,
                        array_length(counter_bits));

    tests = add_case(suite, "processors");
    tcase_add_loop_test(tests, quota_is_the_tightest_along_the_cgroup_path, 0,
                        array_length(containers));
    tcase_add_test(tests, ranks_spin_only_with_a_processor_each);
    return suite;
}
