#include "core/base/checksum.h"
#include "core/session/session_reader.h"
#include "core/session/session_writer.h"
#include "core/trace/digest.h"
#include "tests/support/fake_run.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

class Session : public testing::Test {
protected:
    void write(const std::vector<FakeRun>& runs) {
        SessionWriter writer(path, runs.size());
        for (std::size_t run = 0; run < runs.size(); ++run) {
            RunOverview& overview =
                overviews.emplace_back(runs[run].info, RunEnd{Ending::stopped, "why"});
            for (const Step& step : runs[run].steps) {
                writer.add_step(run, step);
                overview.add(step);
            }
        }
        writer.finish(overviews, comparison);
    }

    void expect_read_back(const std::vector<FakeRun>& runs) {
        const SessionReader reader(path);
        ASSERT_EQ(reader.runs().size(), runs.size());
        for (std::size_t run = 0; run < runs.size(); ++run) {
            const auto source = reader.open_run(run);
            EXPECT_EQ(source->info(), runs[run].info);
            for (const Step& step : runs[run].steps) {
                const Step read = present(source->next());
                EXPECT_EQ(digest(read), digest(step));
                EXPECT_TRUE(
                    std::ranges::equal(read.layers, step.layers, [](const auto& a, const auto& b) {
                        return a.tensor && b.tensor ? *a.tensor == *b.tensor : a.tensor == b.tensor;
                    }));
            }
            EXPECT_FALSE(source->next());
            EXPECT_EQ(source->end(), overviews[run].end);
            EXPECT_EQ(digest(reader.runs()[run]), digest(overviews[run]));
        }
    }

    ScratchFolder folder;
    std::filesystem::path path = folder / "s.h5";
    std::vector<RunOverview> overviews;
    ComparisonOverview comparison{"{}", {{0, {Measure::equal}, {Measure::exact, 1, 2}}}};
};

TEST_F(Session, GivesBackBothRunsAndTheirComparison) {
    const std::vector runs{trained(5), trained(3, 1, KernelMode::shuffled)};
    write(runs);
    expect_read_back(runs);
    EXPECT_EQ(SessionReader(path).comparison().growth, comparison.growth);
    EXPECT_TRUE(SessionReader(path).runs()[1].emulated);
}

TEST_F(Session, HoldsARunWithNoStepsAtAll) {
    write({FakeRun()});
    expect_read_back({FakeRun()});
}

TEST_F(Session, TakesAnyNameAndALayerRecordedTwice) {
    FakeRun run;
    float value = 0;
    for (const char* name : {"", ".", "..", "a/b", "a%2Fb", "%", "größe", "twice", "twice"}) {
        run.load(name, ++value);
        run.layer(name, Role::output);
        run.layer(name, Role::loss);
    }
    run.end_step();
    write({run});
    expect_read_back({run});
}

TEST_F(Session, KeepsEveryTypeAndShapeBitForBit) {
    FakeRun run;
    Step& step = run.steps.emplace_back();
    for (const DType dtype : all_values<DType>()) {
        for (const std::vector<std::int64_t>& shape :
             std::vector<std::vector<std::int64_t>>{{}, {0, 3}, {2, 1, 3}}) {
            if (const auto size = byte_count(dtype, shape)) {
                // All ones is a NaN in each float type, which a conversion would change.
                const std::byte filling{
                    static_cast<std::uint8_t>(dtype == DType::boolean ? 1 : 255)};
                step.layers.push_back({.key = {LayerName(Symbol(name_of(dtype)))},
                                       .operand = {static_cast<Hash>(step.layers.size() + 2)},
                                       .dtype = dtype,
                                       .tensor = std::make_shared<Tensor>(Tensor{
                                           dtype, shape, std::vector<std::byte>(*size, filling)})});
            }
        }
    }
    write({run});
    expect_read_back({run});
}

TEST_F(Session, CoarserLevelsKeepOneDifferingCellAmongThousands) {
    constexpr StepIndex steps = 9001;
    constexpr StepIndex odd_one = 6003;
    {
        SessionWriter writer(path, 2);
        for (StepIndex step = 0; step < steps; ++step) {
            StepDistances distances{.layers = {{{LayerName(Symbol("early"))}, {Measure::equal}}}};
            if (step >= 5000) {
                distances.layers.push_back({{LayerName(Symbol("late"))},
                                            step == odd_one ? Distance{Measure::exact, 2, 0.5}
                                                            : Distance{Measure::equal}});
            }
            writer.add_comparison({step, step, {}, distances});
        }
        writer.finish(std::vector<RunOverview>(2), comparison);
    }
    const SessionReader reader(path);
    for (const auto& [range, stride] :
         {std::pair{StepRange{}, 16}, {{3001, 8000}, 4}, {{6000, 6100}, 1}}) {
        const DistanceGrid grid = reader.distances(range);
        ASSERT_EQ(grid.steps_per_row, stride);
        EXPECT_LE(grid.first_step, range.first);
        EXPECT_GE(grid.first_step + grid.steps, std::min(range.last + 1, steps));
        for (StepIndex step = grid.first_step; step < grid.first_step + grid.steps; ++step) {
            const Cell cell = grid.at((step - grid.first_step) / stride, 1);
            ASSERT_EQ(cell.relative, step / stride == odd_one / stride ? 0.5 : 0) << step;
            ASSERT_EQ(cell.measure == Measure::none, step / stride < 5000 / stride) << step;
        }
    }
}

TEST_F(Session, ACutFileIsDamagedAndNotForeign) {
    write({trained(2)});
    const std::string whole = read_file(path);
    write_file(path, whole.substr(0, whole.size() / 2));
    EXPECT_THAT([&] { SessionReader{path}; }, fails_with("is damaged"));
}

/// Everything that can be read of it, as digests.
std::vector<std::uint64_t> read_all(const std::filesystem::path& path) {
    const SessionReader reader(path);
    std::vector<std::uint64_t> all{digest(reader.comparison()), digest(reader.trials().other_runs),
                                   checksum(reader.trials().explanation),
                                   digest(reader.replayed_inputs().at(0))};
    for (const std::size_t run : {0, 1}) {
        all.push_back(digest(reader.runs().at(run)));
        for (const auto source = reader.open_run(run); const auto step = source->next();) {
            all.push_back(digest(*step));
            for (const LayerRecord& layer : step->layers) {
                all.push_back(layer.tensor ? digest(*layer.tensor) : 0);
            }
        }
    }
    return all;
}

TEST_F(Session, DamageAnywhereIsRefusedOrChangesNothing) {
    write({trained(2), trained(2, 1)});
    add_trials(path, {.other_runs = {"{}", {{OtherKind::before, "before", true, {{}}}}},
                      .explanation = "{}",
                      .replayed_inputs = {*trained(1).steps[0].layers.back().tensor}});
    const std::vector<std::uint64_t> intact = read_all(path);
    const std::string whole = read_file(path);
    int refusals = 0;
    // Most of a small file is the unused part of its chunks.
    for (std::size_t at = 0; at < whole.size(); at = whole.find_first_not_of('\0', at + 23)) {
        std::string damaged = whole;
        damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
        write_file(path, damaged);
        try {
            ASSERT_EQ(read_all(path), intact) << at;
        } catch (const Error&) {
            ++refusals;
        }
    }
    EXPECT_GT(refusals, 500);
}

TEST_F(Session, OtherFilesAreNamedForWhatTheyAre) {
    EXPECT_THAT([&] { SessionReader{path}; }, fails_with("No such file"));
    EXPECT_THAT([&] { SessionReader{folder.path()}; }, fails_with("not a file"));
    write_file(path, "loss 0.5\n");
    EXPECT_THAT([&] { SessionReader{path}; }, fails_with("not a twinrun session"));
}

}  // namespace
}  // namespace twinrun::test
