#include "core/session/session_writer.h"

#include <algorithm>

#include "core/base/version.h"
#include "core/session/comparison_writer.h"
#include "core/session/run_writer.h"
#include "core/session/trial_groups.h"

namespace twinrun {
namespace {

void writing(const std::filesystem::path& path, const auto& write) {
    const auto lock = hdf5::lock_library();
    try {
        write();
    } catch (const hdf5::Failure& failure) {
        throw cannot("write", path, failure.what());
    }
}

}  // namespace

struct SessionWriter::File {
    hdf5::Group root;
    std::vector<RunWriter> runs;
    std::unique_ptr<ComparisonWriter> comparison;
    StoredTensors stored;
};

SessionWriter::SessionWriter(std::filesystem::path path, std::size_t runs)
    : path_(std::move(path)) {
    writing(path_, [&] {
        file_ =
            std::make_unique<File>(File{hdf5::Group(hdf5::open_file(path_, hdf5::Mode::create))});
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
    writing(path_, [&] { file_->runs.at(run).add(step, file_->stored); });
}

void SessionWriter::add_comparison(const StepComparison& step) {
    writing(path_, [&] { file_->comparison->add(step); });
}

void SessionWriter::finish(std::span<const RunOverview> runs,
                           const ComparisonOverview& comparison) {
    writing(path_, [&] {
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
        root.set("emulated",
                 static_cast<hdf5::Flag>(std::ranges::any_of(runs, &RunOverview::emulated)));
        file_->runs.clear();
        file_->comparison.reset();
        file_->root.close_file();
        file_.reset();
    });
}

void add_trials(const std::filesystem::path& session, const StoredTrials& trials) {
    writing(session, [&] {
        hdf5::Group root(hdf5::open_file(session, hdf5::Mode::add));
        write_trial_groups(root, trials);
        root.close_file();
    });
}

}  // namespace twinrun
