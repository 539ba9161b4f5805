#pragma once

#include "core/report/answer.h"
#include "core/view/plots.h"
#include "core/view/session_browser.h"
#include "ui/model_map.h"
#include "ui/read_queue.h"

namespace twinrun::ui {

struct OpenSession {
    std::filesystem::path path;
    std::shared_ptr<const SessionBrowser> browser;
};

/// The session that the window shows, and the one selection (step, layer, op) in it. Panels observe
/// this and change it, and never call each other.
class SessionView final : public QObject {
    Q_OBJECT

public:
    void show_nothing();
    void show_live(std::shared_ptr<const Results> results);

    /// Shows a stored session, and selects its first difference.
    void show_stored(OpenSession session);

    /// Replaces the shown session by a copy of its file, as after Save As, and keeps the selection.
    void switch_to_copy(OpenSession copy);

    /// Null if nothing is shown.
    [[nodiscard]] const Results* results() const { return results_.get(); }
    /// Empty if nothing is shown.
    [[nodiscard]] const Answer& answer() const { return answer_; }
    [[nodiscard]] bool is_live() const { return results_ && !stored_.browser; }
    [[nodiscard]] const std::filesystem::path& path() const { return stored_.path; }

    /// Pinned sessions stay on the growth plot while others are opened and run.
    void pin(OpenSession session);
    void unpin_all();
    void unpin_deleted();
    [[nodiscard]] const std::vector<OpenSession>& pinned() const { return pinned_; }

    /// Returns the shown session, then the pinned ones. Empty if no session is shown.
    [[nodiscard]] std::vector<NamedResults> sessions() const;

    void select_step(StepIndex step);
    /// Moves the selected step. In a log, which may skip steps, only the logged steps are counted.
    void move_by(StepIndex steps);
    void select_layer(StepIndex step, const LayerKey& layer);
    void select_op(std::size_t op);
    void select_event(std::size_t event);
    void select_first_difference();
    void select_finding(const Finding& finding);

    /// Selects the module's most telling layer in that step, and unfolds the map down to it.
    void select_module(StepIndex step, const std::string& module);

    /// Shows the source at "FILE:LINE", until another op is selected.
    void select_place(const std::string& place);

    [[nodiscard]] StepIndex step() const { return step_; }
    [[nodiscard]] StepIndex last_step() const;

    /// The selected step's ops and layers, or null. While a step is being read, this still returns
    /// the step that was selected before.
    [[nodiscard]] const std::shared_ptr<const StepDetail>& detail() const { return detail_; }

    /// The modules' gains in the step that was last measured, the largest first; or null.
    [[nodiscard]] const std::shared_ptr<const std::vector<Gain>>& gains() const { return gains_; }

    /// The line of source that is selected, or empty.
    [[nodiscard]] const std::string& place() const { return place_; }

    /// Whose line that is. The ops are shown as run A has them, and a finding may name run B's.
    [[nodiscard]] Side run_of_place() const {
        const Finding* const finding = results_ ? results_->finding() : nullptr;
        if (finding == nullptr || op_) {
            return Side::a;
        }
        const bool is_the_twins = place_ == finding->twin_source && place_ != finding->source;
        return is_the_twins ? other_than(finding->run()) : finding->run();
    }

    // The indices of the selected op or event, and of the selected layer, in `detail()`.
    [[nodiscard]] std::optional<std::size_t> op() const { return op_; }
    [[nodiscard]] std::optional<std::size_t> selected_event() const { return event_; }
    [[nodiscard]] std::optional<std::size_t> layer() const { return layer_; }

    /// The selected layer's tensors in both runs. Null until they have been read.
    [[nodiscard]] const std::shared_ptr<const Inspection>& inspection() const {
        return inspection_;
    }

    /// Reads finer distances than the results hold, if any, and emits fine_distances_read.
    void request_fine_distances(StepRange steps);

    ModelMap& map() { return map_; }
    ReadQueue& reader() { return reader_; }

signals:
    void results_changed();
    void step_changed();
    void detail_changed();
    void selection_changed();  ///< The selected op, event, layer or line has changed.
    void gains_changed();
    void panel_wanted(const QString& name);
    void comparison_wanted(const std::vector<std::filesystem::path>& files);
    void first_difference_wanted();
    void inspection_changed();
    void fine_distances_read(const twinrun::DistanceGrid& distances);

private:
    void show(std::shared_ptr<const Results> results, OpenSession stored);
    void go_to(StepIndex step, std::optional<Finding> finding = {});
    void take_detail(const std::shared_ptr<const StepDetail>& detail);
    void request_gains();
    void select(std::optional<std::size_t> op, std::optional<std::size_t> layer);

    std::shared_ptr<const Results> results_;
    Answer answer_;
    OpenSession stored_;
    std::vector<OpenSession> pinned_;

    StepIndex step_ = 0;
    /// The layer to keep selected from step to step. If empty, the step's most relevant is picked.
    std::optional<LayerKey> followed_layer_;
    /// The finding whose op to select once its step has been read.
    std::optional<Finding> wanted_finding_;
    std::optional<std::size_t> op_;
    std::optional<std::size_t> event_;
    std::optional<std::size_t> layer_;
    std::string place_;
    std::shared_ptr<const std::vector<Gain>> gains_;
    std::shared_ptr<const StepDetail> detail_;
    std::shared_ptr<const Inspection> inspection_;
    ModelMap map_;
    ReadQueue reader_;
};

}  // namespace twinrun::ui
