// Random series, written in every format and encoding, must come back as they were.

#include <array>
#include <future>
#include <random>

#include "core/base/text.h"
#include "core/logs/compare/log_comparison.h"
#include "core/logs/console/line_shapes.h"
#include "tests/logs/log_fixture.h"

namespace twinrun::test {
namespace {

using RoundTrip = LogFixture;

/// In a row, "$" stands for the step and "@" for the loss.
struct Format {
    std::string_view head;
    std::string_view row;
    std::string_view tail;
    char decimal_mark = '.';
};

constexpr std::array formats{
    Format{"", "step $ loss @\n"},
    Format{"Starting on cuda:0\n", "2026-01-05T08:00:00Z | step=$, loss=@, time=0.25s\n",
           "Done.\n"},
    Format{"", "Step $/900000\n   Loss: tensor(@, grad_fn=<NllLossBackward0>)\n"},
    Format{"", "{'step': $, 'loss': @, 'mode': 'train'}\n"},
    Format{"Step   Loss\n", "$   @\n"},
    Format{"step,loss\n", "$,@\n"},
    Format{"Results of my training\n\n\"LOSS\",\"Step\",\"note\"\n", "\"@\",\"$\",\"a, b\"\n,,\n"},
    Format{"step\tloss\n", "$\t@\n"},
    Format{"sep=;\nStep;Loss;\n", "$;@;\n", "", ','},
    Format{"", "{\"step\": $, \"loss\": @}\n"},
    Format{"{\n \"log_history\": [\n", "  {\"loss\": @,\n   \"step\": $},\n", "  {}\n ]\n}\n"}};

std::string replaced(const std::string& text, char character, const std::string& with) {
    return join(split(text, character), with);
}

/// Turns ASCII text into UTF-16 or UTF-32.
std::string utf(int bits, const std::string& text, bool is_little, bool has_mark) {
    std::string bytes;
    const auto add = [&](std::string unit) {
        unit.resize(bits / 8);
        bytes += is_little ? unit : std::string(unit.rbegin(), unit.rend());
    };
    if (has_mark) {
        add("\xff\xfe");
    }
    for (const char character : text) {
        add({character});
    }
    return bytes;
}

std::vector<std::string> encodings_of(const std::string& text) {
    return {text,
            text.substr(0, text.size() - 1),
            "\xef\xbb\xbf" + replaced(text, '\n', "\r\n"),
            replaced(text, '\n', "\r"),
            replaced(text, '\n', " \n\n"),
            replaced(text, '\n', "\x1b[0m\n\x1b[1;32m"),
            replaced(replaced(text, ' ', "\u00a0"), '-', "\u2212"),
            utf(16, replaced(text, '\n', "\r\n"), true, true),
            utf(16, text, false, true),
            utf(16, text, true, false),
            utf(16, text, false, false),
            utf(32, text, true, true),
            utf(32, text, false, true),
            utf(32, text, true, false),
            utf(32, text, false, false)};
}

ScalarSeries random_series(unsigned seed) {
    std::mt19937 random(seed);
    ScalarSeries series{.name = "loss", .precision = {DType::float32}};
    StepIndex step = 0;
    for (auto left = 5 + random() % 30; left > 0; --left) {
        const float fraction = 1 + static_cast<float>(random() % (1 << 23)) / (1 << 23);
        const float size = std::ldexp(fraction, static_cast<int>(random() % 40) - 30);
        const bool is_infinite = series.values.size() > 3 && random() % 20 == 0;
        series.values.push_back((is_infinite ? INFINITY : size) * (random() % 4 == 0 ? -1.0 : 1.0));
        series.steps.push_back(step += 1 + static_cast<StepIndex>(random() % 500));
    }
    return series;
}

std::string written(const ScalarSeries& series, const Format& format, const auto& spell) {
    std::string text(format.head);
    for (std::size_t index = 0; index < series.values.size(); ++index) {
        const std::string value = replaced(spell(series.values[index]), '.', {format.decimal_mark});
        text +=
            replaced(replaced(std::string(format.row), '$', std::to_string(series.steps[index])),
                     '@', value);
    }
    return text.append(format.tail);
}

template <class Number, class... Options>
std::string spelled(Number number, Options... options) {
    std::array<char, 64> text{};
    return {text.data(), std::to_chars(text.begin(), text.end(), number, options...).ptr};
}

ScalarSeries loss_of(const RunOverview& run) {
    for (ScalarSeries series : run.losses) {
        series.name = lower_case(series.name);
        if (series.name == "loss") {
            return series;
        }
    }
    return {};
}

TEST_F(RoundTrip, EveryFormatInEveryEncodingGivesTheSameBits) {
    for (unsigned seed = 0; seed < 8; ++seed) {
        const ScalarSeries series = random_series(seed);
        for (const Format& format : formats) {
            for (const std::string& text : encodings_of(written(series, format, format_number))) {
                ASSERT_EQ(loss_of(read(text)), series) << "seed " << seed << "\n" << text;
            }
        }
    }
}

TEST_F(RoundTrip, EventsAndNumpysShortSpellingsGiveTheSameBits) {
    for (unsigned seed = 0; seed < 30; ++seed) {
        const ScalarSeries series = random_series(seed);
        std::string events;
        for (std::size_t index = 0; index < series.values.size(); ++index) {
            events += scalar_record(series.steps[index], "loss",
                                    static_cast<float>(series.values[index]));
        }
        EXPECT_EQ(loss_of(read(events)), series) << seed;
        const auto spell = [](double value) { return spelled(static_cast<float>(value)); };
        EXPECT_EQ(loss_of(read(written(series, formats[0], spell))), series) << seed;
    }
}

TEST_F(RoundTrip, ARoundedLogEqualsItsSourceUntilAValueIsChanged) {
    for (unsigned seed = 0; seed < 60; ++seed) {
        ScalarSeries series = random_series(seed);
        const auto style = seed % 2 == 0 ? std::chars_format::fixed : std::chars_format::scientific;
        const auto spell = [&](double value) {
            return spelled(value, style, static_cast<int>(2 + seed % 5));
        };
        RunOverview rounded = read(written(series, formats.at(seed % formats.size()), spell));
        RunOverview exact = read(written(series, formats[5], format_number));
        EXPECT_EQ(compare_logs(rounded, exact, {}).report.verdict, Verdict::identical) << seed;

        series.values[2] += 0.05 + std::abs(series.values[2]) / 20;
        exact = read(written(series, formats[5], format_number));
        EXPECT_EQ(present(compare_logs(rounded, exact, {}).report.first_loss_difference).step,
                  series.steps[2])
            << seed;
    }
}

TEST_F(RoundTrip, TwoThreadsMayReadAtOnce) {
    const ScalarSeries series = random_series(1);
    for (const Format& format : formats) {
        const auto path = write("both.log", written(series, format, format_number));
        auto other = std::async(std::launch::async, [&] { return read_logs(path); });
        EXPECT_EQ(loss_of(read_logs(path).at(0)), series);
        EXPECT_EQ(loss_of(other.get().at(0)), series);
    }
}

std::string describe(const std::vector<LineField>& fields, bool is_understood) {
    std::string text = is_understood ? "" : "?";
    for (const LineField& field : fields) {
        text += join(
            {std::string(field.label), std::string(field.unit), format_number(field.number.value),
             std::to_string(field.number.digits), format_number(field.total), "\n"},
            "|");
    }
    return text;
}

TEST_F(RoundTrip, ALineOfAKnownShapeReadsAsIfItWereNew) {
    constexpr std::array pieces{"loss", "top#", " ",  ": ", "#", "###", "#.##", "e###",
                                ",",    "/",    "ms", "[",  "]", "-",   "nan",  "##:##"};
    for (unsigned seed = 0; seed < 2000; ++seed) {
        std::mt19937 random(seed);
        std::string shape;
        for (int count = 0; count < 8; ++count) {
            shape += pieces.at(random() % pieces.size());
        }
        LineShapes shapes;
        std::array lines{shape, shape, shape};
        for (std::string& line : lines) {
            for (char& character : line) {
                character = character == '#' ? static_cast<char>('0' + random() % 10) : character;
            }
            std::vector<LineField> fresh;
            std::vector<LineField> remembered;
            const bool is_fresh_understood = LineScanner::scan(line, fresh);
            const bool is_understood = shapes.scan(line, remembered);
            ASSERT_EQ(describe(remembered, is_understood), describe(fresh, is_fresh_understood))
                << line;
        }
    }
}

using Encoding = LogFixture;

TEST_F(Encoding, WideTextKeepsItsSignsAndNames) {
    const auto bytes = [](auto text) {
        return std::string(reinterpret_cast<const char*>(text.data()),
                           text.size() * sizeof(text[0]));
    };
    using namespace std::string_view_literals;
    for (const std::string& text : {bytes(u"step,Größe\n1,\u22120.5\n2,0.25"sv),
                                    bytes(U"\ufeffstep,Größe\n1,\u22120.5\n2,0.25"sv)}) {
        EXPECT_EQ(read(text, "Größe").values, (Values{-0.5, 0.25}));
    }
}

TEST_F(Encoding, AnInvalidByteChangesNothingAroundIt) {
    const RunOverview run = read(
        "step;qualit\xe9;Größe\n1;1\xa0"
        "234,5;\u22120,5\n");
    EXPECT_EQ(series_of(run, "qualit_").values, Values{1234.5});
    EXPECT_EQ(series_of(run, "Größe").values, Values{-0.5});
}

TEST_F(Encoding, RunsOfNulsAreSkipped) {
    const std::string nuls(5000, '\0');
    EXPECT_EQ(read(nuls + "loss 0.9\n" + nuls + "loss 0.8\n", "loss").values, (Values{0.9, 0.8}));
}

using testing::Contains;
using testing::HasSubstr;
using Twins = LogFixture;

constexpr const char* four_steps =
    "step 0 loss 0.91\nstep 1 loss 0.81\nstep 2 loss 0.71\nstep 3 loss 0.61\n";

TEST_F(Twins, ARestartReplacesOnlyTheStepsThatComeAgain) {
    const RunOverview run = read(std::string(four_steps) + "step 1 loss 0.82\nstep 2 loss 0.72\n");
    EXPECT_EQ(series_of(run, "loss").values, (Values{0.91, 0.82, 0.72, 0.61}));
    EXPECT_EQ(series_of(run, "loss#repeat").values, (Values{0.81, 0.71}));
    EXPECT_THAT(run.end.message, HasSubstr("overlap from step 1"));
}

TEST_F(Twins, ASentenceThatQuotesAStepReplacesNothing) {
    for (const char* end :
         {"They match until step 1, loss 0.88. Why?\n", "At step 3 loss 0.66\n"}) {
        EXPECT_EQ(read(std::string(four_steps) + end, "loss").values,
                  (Values{0.91, 0.81, 0.71, 0.61}));
        EXPECT_EQ(compare(four_steps, std::string(four_steps) + end).verdict, Verdict::identical);
    }
    EXPECT_EQ(first_difference("epoch 0 loss 0.9\nepoch 1 loss 0.8\nepoch 2 loss 0.7\nepoch 3 loss "
                               "0.6@\nepoch 4 loss 0.5\nLoaded epoch 2, loss 0.7\n"),
              3);
}

TEST_F(Twins, ReplacedValuesHideNoDifference) {
    const std::string start =
        "step 0 loss 0.91\nstep 1 loss 0.81\nstep 2 loss 0.7@\nstep 3 loss 0.61\n";
    const std::string again = "step 2 loss 0.71\nstep 3 loss 0.61\n";
    EXPECT_EQ(first_difference(start + again), 2);
    const std::string other =
        "step 0 loss 0.91\nstep 1 loss 0.81\nstep 2 loss 0.79\nstep 3 loss 0.69\n";
    EXPECT_EQ(compare(four_steps, other + again).verdict, Verdict::inconclusive);
    EXPECT_EQ(compare(four_steps, other + again + "step 4 loss 0.51\n").verdict,
              Verdict::identical);
}

TEST_F(Twins, ALossThatGoesMissingIsNotIdentical) {
    const std::string start = "step,loss\n0,0.91\n1,0.81\n";
    const Report report = compare(four_steps, start + "2,\n3,\n");
    EXPECT_EQ(report.verdict, Verdict::inconclusive);
    EXPECT_THAT(not_observed(report), Contains(HasSubstr("Run B logs step 2 without the loss")));
    EXPECT_EQ(compare("{\"step\":0,\"loss\":0.91}\n{\"step\":1,\"loss\":null}", four_steps).verdict,
              Verdict::inconclusive);
    // Ending sooner, being cut off and logging less often do not count as a missing value.
    for (const std::string& text :
         {start, std::string("step 0 loss 0.91\nstep 1 loss 0.81\nstep 2 lo"),
          std::string("step,loss,lr\n0,0.91,0.1\n1,,0.1\n2,0.71,0.1\n3,,0.1\n")}) {
        EXPECT_EQ(compare(four_steps, text).verdict, Verdict::identical) << text;
    }
}

}  // namespace
}  // namespace twinrun::test
