#include "core/session/session_writer.h"

#include <algorithm>

#include "core/session/comparison_writer.h"
#include "core/session/run_writer.h"
#include "core/trace/version.h"

namespace twinrun {

struct SessionWriter::File {
    hdf5::Group root;
    std::vector<RunWriter> runs;
    std::unique_ptr<ComparisonWriter> comparison;
    StoredTensors stored;
};

void SessionWriter::writing(const auto& write) {
    const auto lock = hdf5::lock_library();
    try {
        write();
    } catch (const hdf5::Failure& failure) {
        throw Error("Cannot write " + path_.string() + ": " + failure.what() + ".");
    }
}

SessionWriter::SessionWriter(std::filesystem::path path, std::size_t runs)
    : path_(std::move(path)) {
    writing([&] {
        file_ = std::make_unique<File>(File{hdf5::Group(hdf5::create_file(path_))});
        for (std::size_t run = 0; run < runs; ++run) {
            file_->runs.emplace_back(file_->root.create_group("runs/" + layout::run_name(run)));
        }
        if (runs == 2) {
            file_->comparison =
                std::make_unique<ComparisonWriter>(file_->root.create_group("comparison"));
        }
    });
}

SessionWriter::~SessionWriter() = default;

void SessionWriter::add_step(std::size_t run, const Step& step) {
    writing([&] { file_->runs.at(run).add(step, file_->stored); });
}

void SessionWriter::add_comparison(const StepComparison& step) {
    writing([&] { file_->comparison->add(step); });
}

void SessionWriter::finish(std::span<const RunOverview> runs,
                           const ComparisonOverview& comparison) {
    writing([&] {
        const hdf5::Group& root = file_->root;
        for (std::size_t run = 0; run < runs.size(); ++run) {
            file_->runs.at(run).finish(runs[run]);
        }
        if (file_->comparison) {
            file_->comparison->finish(comparison);
        }
        root.set("format", std::string(layout::format_name));
        root.set("format_version", layout::format_version);
        root.set("twinrun_version", twinrun_version());
        root.set("emulated", layout::flag(std::ranges::any_of(runs, &RunOverview::emulated)));
        root.flush();  // Closing would write too, but cannot report a full disk.
        file_.reset();
    });
}

}  // namespace twinrun
