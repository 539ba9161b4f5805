#pragma once

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include <cstring>

#include "core/logs/compare/log_comparison.h"
#include "core/logs/events/event_file.h"
#include "core/logs/read_logs.h"
#include "core/report/wording/phrases.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {

using Steps = std::vector<StepIndex>;
using Values = std::vector<double>;

inline const ScalarSeries& series_of(const RunOverview& run, const std::string& name) {
    std::string names;
    for (const ScalarSeries& series : run.losses) {
        if (series.name == name) {
            return series;
        }
        names += " [" + series.name + "]";
    }
    throw std::logic_error("No series " + name + " among" + names);
}

inline std::string setting_of(const RunOverview& run, const std::string& name) {
    const auto found = std::ranges::find(run.info.settings, name, &Setting::name);
    return found == run.info.settings.end() ? "" : found->value;
}

template <class Number>
std::string bytes_of(Number number) {
    std::string bytes(sizeof(number), '\0');
    std::memcpy(bytes.data(), &number, sizeof(number));
    return bytes;
}

inline std::string varint(std::uint64_t number) {
    std::string bytes;
    protozero::add_varint_to_buffer(&bytes, number);
    return bytes;
}

/// Encodes a length-delimited field of a protocol buffer.
inline std::string proto_field(std::uint64_t number, const std::string& content) {
    return varint(number << 3 | 2) + varint(content.size()) + content;
}

/// `value` holds the fields of a Summary.Value after its tag.
inline std::string event_record(StepIndex step, const std::string& tag, const std::string& value) {
    const std::string event = "\x09" + bytes_of(1.7e9) + "\x10" + varint(step) +
                              proto_field(5, proto_field(1, proto_field(1, tag) + value));
    const std::string length = bytes_of<std::uint64_t>(event.size());
    return length + bytes_of(masked_crc(length)) + event + bytes_of(masked_crc(event));
}

inline std::string scalar_record(StepIndex step, const std::string& tag, float value) {
    return event_record(step, tag, "\x15" + bytes_of(value));
}

class LogFixture : public testing::Test {
protected:
    std::filesystem::path write(const std::string& name, const std::string& content) {
        const std::filesystem::path path = folder / name;
        std::filesystem::create_directories(path.parent_path());
        write_file(path, content);
        return path;
    }

    std::vector<RunOverview> read_all(const std::string& content) {
        return read_logs(write("train.log", content));
    }

    RunOverview read(const std::string& content) {
        std::vector<RunOverview> runs = read_all(content);
        EXPECT_EQ(runs.size(), 1);
        return runs.front();
    }

    ScalarSeries read(const std::string& content, const std::string& name) {
        return series_of(read(content), name);
    }

    Report compare(const std::string& first, const std::string& second) {
        RunOverview a = read(first);
        RunOverview b = read(second);
        return compare_logs(a, b, {}).report;
    }

    /// Compares the log with 1 for each "@" against the log with 9. Returns the step that differs.
    std::optional<StepIndex> first_difference(std::string text) {
        std::string twin = text;
        std::ranges::replace(text, '@', '1');
        std::ranges::replace(twin, '@', '9');
        const Report report = compare(text, twin);
        EXPECT_NE(report.verdict, Verdict::inconclusive) << text;
        return report.origins.empty() ? std::nullopt : std::optional(report.origins.front().step);
    }

    void expect_refusal(const std::string& content, const std::string& words) {
        EXPECT_THAT([&] { read_all(content); }, fails_with(words));
    }

    ScratchFolder folder;
};

}  // namespace twinrun::test
