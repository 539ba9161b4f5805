#include "core/session/session_reader.h"

#include "core/base/file.h"
#include "core/session/comparison_reader.h"
#include "core/session/run_reader.h"
#include "core/session/trial_groups.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

auto reading(const fs::path& path, const auto& read) {
    const auto lock = hdf5::lock_library();
    try {
        return read();
    } catch (const hdf5::UnknownColumns&) {
        throw Error(path.string() +
                    " holds fields that this twinrun does not know; update twinrun.");
    } catch (const hdf5::Failure& failure) {
        throw Error(path.string() + " is damaged (" + failure.what() +
                    "); copy or record it again.");
    }
}

bool says_it_is_a_session(const hdf5::Group& root) {
    return root.has_attribute("format") && root.has_attribute("format_version") &&
           root.get_text("format") == layout::format_name;
}

hdf5::Group open_session(const fs::path& path) {
    const auto foreign = [&](const std::string& what) {
        return Error(path.string() + " is " + what +
                     "; give a file that `twinrun run` or `twinrun record` wrote.");
    };
    std::error_code unreadable;
    if (const auto status = fs::status(path, unreadable);
        fs::exists(status) && !fs::is_regular_file(status)) {
        throw foreign("not a file");
    }
    open_file(path, "rb");  // Says why, if it is missing or forbidden.
    if (!hdf5::has_signature(path)) {
        throw foreign("not a twinrun session");
    }
    hdf5::Group root(hdf5::open_file(path, hdf5::Mode::read));
    if (!says_it_is_a_session(root)) {
        throw foreign("an HDF5 file, but not a twinrun session");
    }
    if (const auto version = root.get<std::uint32_t>("format_version");
        version > layout::format_version) {
        throw Error(path.string() + " has format version " + std::to_string(version) +
                    ", and this twinrun reads up to " + std::to_string(layout::format_version) +
                    "; update twinrun.");
    }
    return root;
}

}  // namespace

bool is_meant_as_session(const fs::path& path) {
    const auto lock = hdf5::lock_library();
    std::error_code ignored;
    return is_regular_file(path, ignored) &&
           (path.extension() == ".h5" || hdf5::has_signature(path));
}

bool is_session(const fs::path& path) {
    const auto lock = hdf5::lock_library();
    try {
        return hdf5::has_signature(path) &&
               says_it_is_a_session(hdf5::Group(hdf5::open_file(path, hdf5::Mode::read)));
    } catch (const hdf5::Failure&) {
        return false;
    }
}

struct SessionReader::File {
    fs::path path;
    hdf5::Group root;

    // Opened on first use, since showing the verdict needs no steps.
    std::array<std::optional<StepReader>, 2> step_readers;
    std::optional<ComparisonReader> comparison_reader;

    [[nodiscard]] hdf5::Group run(std::size_t index) const {
        return root.group("runs/" + layout::run_name(index));
    }

    const StepReader& steps(std::size_t index) {
        auto& reader = step_readers.at(index);
        return reader ? *reader : reader.emplace(run(index));
    }

    const ComparisonReader& comparison() {
        return comparison_reader ? *comparison_reader
                                 : comparison_reader.emplace(root.group("comparison"));
    }

    std::optional<Step> read(std::size_t index, StepIndex step,
                             const std::function<bool(std::size_t)>& wants_tensor) {
        return reading(path, [&] {
            const StepReader& reader = steps(index);
            return step >= 0 && std::cmp_less(step, reader.size())
                       ? std::optional(reader.read(step, wants_tensor))
                       : std::nullopt;
        });
    }
};

class SessionReader::StoredRun final : public RunSource {
public:
    StoredRun(std::shared_ptr<File> file, std::size_t run, RunOverview overview)
        : file_(std::move(file)), run_(run), overview_(std::move(overview)) {
        hdf5::require(overview_.info.kind == RunKind::log ||
                          std::cmp_greater_equal(file_->steps(run).size(), overview_.steps),
                      "steps are missing");
    }

    RunInfo info() override { return overview_.info; }
    RunEnd end() override { return overview_.end; }
    ResumePoints resume_points() override { return overview_.resume_points; }

    std::optional<Step> next() override {
        return file_->read(run_, next_++, [](std::size_t /*record*/) { return true; });
    }

private:
    std::shared_ptr<File> file_;
    std::size_t run_;
    RunOverview overview_;
    StepIndex next_ = 0;
};

SessionReader::SessionReader(const fs::path& path) {
    reading(path, [&] {
        file_ = std::make_shared<File>(File{path, open_session(path)});
        for (std::size_t run = 0; run < (file_->root.has("comparison") ? 2U : 1U); ++run) {
            RunEnd& end = runs_.emplace_back(read_run_overview(file_->run(run))).end;
            // Up to format 2, the last words are a part of the message.
            if (const auto at = end.message.find(RunEnd::before_last_words);
                at != std::string::npos) {
                end.last_words = end.message.substr(at + RunEnd::before_last_words.size());
                end.message.resize(at);
            }
        }
    });
}

std::unique_ptr<RunSource> SessionReader::open_run(std::size_t run) const {
    return reading(file_->path,
                   [&] { return std::make_unique<StoredRun>(file_, run, runs_.at(run)); });
}

std::optional<Step> SessionReader::step(std::size_t run, StepIndex step) const {
    return file_->read(run, step, [](std::size_t /*record*/) { return false; });
}

std::optional<Step> SessionReader::step_with_tensors(std::size_t run, StepIndex step) const {
    return file_->read(run, step, [](std::size_t /*record*/) { return true; });
}

bool SessionReader::has_tensors() const {
    return reading(file_->path, [&] {
        return file_->run(0).has("tensors") || file_->root.has("closer_look/a");
    });
}

bool SessionReader::has_tensor(std::size_t run, StepIndex step, const LayerKey& key) const {
    return reading(file_->path,
                   [&] { return file_->run(run).has(layout::TensorPaths(step).next(key)); });
}

std::shared_ptr<const Tensor> SessionReader::tensor(std::size_t run, StepIndex step,
                                                    std::size_t record) const {
    const auto read = file_->read(run, step, [record](std::size_t at) { return at == record; });
    return read ? read->layers.at(record).tensor : nullptr;
}

ComparisonOverview SessionReader::comparison() const {
    return reading(file_->path, [&] { return file_->comparison().overview(); });
}

std::optional<StepComparison> SessionReader::comparison_of(StepIndex step) const {
    return reading(file_->path, [&] { return file_->comparison().step(step); });
}

DistanceGrid SessionReader::distances(StepRange steps) const {
    return reading(file_->path, [&] { return file_->comparison().distances(steps); });
}

StoredTrials SessionReader::trials() const {
    return reading(file_->path, [&] { return read_trial_groups(file_->root); });
}

std::optional<KeptTensor> SessionReader::kept_layer(std::size_t run, std::size_t record) const {
    return reading(file_->path, [&] { return read_kept_layer(file_->root, side_of(run), record); });
}

std::vector<Tensor> SessionReader::replayed_inputs() const {
    return reading(file_->path, [&] { return read_replayed_inputs(file_->root); });
}

}  // namespace twinrun
