#include <gmock/gmock.h>

#include "tests/support/compare_runs.h"

namespace twinrun::test {
namespace {

Event launch(const char* kernel, int given, int result, const char* is_atomic) {
    return {.kind = EventKind::kernel,
            .call = Symbol(kernel),
            .site = {.source = Symbol(std::string(kernel) + ".py:1")},
            .given = static_cast<Hash>(given),
            .result = static_cast<Hash>(result),
            .values = {{Symbol("adds atomically"), Symbol(is_atomic)}}};
}

/// A compiled graph of three kernels. In run B, the second is given and gives that much more.
Finding origin_in_graph(int more_given, int more_result) {
    std::array<FakeRun, 2> runs;
    for (int twin = 0; twin < 2; ++twin) {
        FakeRun& run = runs.at(twin);
        run.op(std::string(pseudo_ops::compiled), "y", {}, static_cast<float>(twin));
        run.layer("y", Role::output);
        run.end_step();
        run.steps.back().events = {
            launch("equal", 2, 3, "True"),
            launch("second", 4 + twin * more_given, 5 + twin * more_result, "True"),
            launch("inherits", 6 + twin, 7 + twin, "False")};
    }
    return compare(runs[0], runs[1]).origins.at(0);
}

TEST(Leads, TheFirstGeneratedKernelWithTwoResultsIsNamed) {
    const Finding origin = origin_in_graph(0, 1);
    EXPECT_EQ(origin.cause, Cause::accumulation_order);
    EXPECT_EQ(origin.change_at, "second.py:1");
    EXPECT_EQ(origin.leads.at(0).symptom, Symptom::atomic_kernel);
}

TEST(Leads, AKernelWhoseInputsDifferIsNotBlamed) {
    const Finding origin = origin_in_graph(1, 1);
    EXPECT_EQ(origin.leads.at(0).symptom, Symptom::before_kernel);
    EXPECT_NE(origin.change_at, "second.py:1");
}

/// Runs that are ended early, and whose only difference is a draw that nothing has used.
Verdict verdict_on_a_draw(bool has_read_outs, bool is_overwritten) {
    std::array<FakeRun, 2> runs;
    for (int twin = 0; twin < 2; ++twin) {
        FakeRun& run = runs.at(twin);
        run.info.has_read_outs = has_read_outs;
        run.op("aten::normal_", "noise", {}, static_cast<float>(twin)).generator =
            static_cast<Hash>(10 + twin);
        run.op("aten::fill_", is_overwritten ? "noise" : "other", {});
        run.train_step();
    }
    return compare(runs[0], runs[1]).verdict;
}

TEST(Leads, ADrawIsClearedOnlyIfNothingCanHaveUsedIt) {
    EXPECT_EQ(verdict_on_a_draw(true, true), Verdict::identical);
    EXPECT_EQ(verdict_on_a_draw(true, false), Verdict::diverged);
    EXPECT_EQ(verdict_on_a_draw(false, true), Verdict::diverged);
}

}  // namespace
}  // namespace twinrun::test
