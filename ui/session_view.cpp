#include "ui/session_view.h"

#include <algorithm>

#include "core/analysis/paths/module_tree.h"

namespace twinrun::ui {

void SessionView::show_nothing() {
    show(nullptr, {});
}

void SessionView::show_live(std::shared_ptr<const Results> results) {
    show(std::move(results), {});
}

void SessionView::show_stored(OpenSession session) {
    auto results = session.browser->results();
    show(std::move(results), std::move(session));
    select_first_difference();
}

void SessionView::switch_to_copy(OpenSession copy) {
    stored_ = std::move(copy);
    emit results_changed();
}

void SessionView::show(std::shared_ptr<const Results> results, OpenSession stored) {
    const bool is_live_update = is_live() && results && !stored.browser;
    results_ = std::move(results);
    answer_ = results_ ? answer_for(*results_) : Answer();
    stored_ = std::move(stored);
    map_.show(results_, is_live_update);
    if (!is_live_update) {
        reader_.forget(&detail_);
        reader_.forget(&results_);
        step_ = 0;
        detail_ = nullptr;
        op_.reset();
        event_.reset();
        layer_.reset();
        request_gains();
        emit detail_changed();
        select({}, {});
    }
    emit results_changed();
    emit step_changed();
}

void SessionView::pin(OpenSession session) {
    std::erase_if(pinned_, [&](const OpenSession& old) { return old.path == session.path; });
    pinned_.push_back(std::move(session));
    emit results_changed();
}

void SessionView::unpin_all() {
    pinned_.clear();
    emit results_changed();
}

void SessionView::unpin_deleted() {
    std::erase_if(pinned_, [](const OpenSession& session) {
        std::error_code error;
        return !exists(session.path, error);
    });
    emit results_changed();
}

std::vector<NamedResults> SessionView::sessions() const {
    if (!results_) {
        return {};
    }
    std::vector<NamedResults> all{{is_live() ? "running" : path().stem().string(), results_}};
    for (const OpenSession& other : pinned_) {
        if (other.path != path()) {
            all.push_back({other.path.stem(), other.browser->results()});
        }
    }
    return all;
}

StepIndex SessionView::last_step() const {
    if (stored_.browser) {
        return stored_.browser->last_step();
    }
    return results_ ? std::max<StepIndex>(0, results_->end_step() - 1) : 0;
}

void SessionView::select_step(StepIndex step) {
    if (step = std::clamp<StepIndex>(step, 0, last_step()); step != step_) {
        go_to(step);
    }
}

void SessionView::move_by(StepIndex steps) {
    if (!results_ || results_->logs() == nullptr || results_->growth.empty()) {
        select_step(step_ + steps);
        return;
    }
    const std::vector<GrowthPoint>& logged = results_->growth;
    const auto from =
        steps > 0
            ? std::ranges::upper_bound(logged, step_, {}, &GrowthPoint::step) - logged.begin() - 1
            : std::ranges::lower_bound(logged, step_, {}, &GrowthPoint::step) - logged.begin();
    select_step(logged[std::clamp<std::int64_t>(from + steps, 0, std::ssize(logged) - 1)].step);
}

void SessionView::select_layer(StepIndex step, const LayerKey& layer) {
    followed_layer_ = layer;
    op_.reset();
    go_to(std::clamp<StepIndex>(step, 0, last_step()));
}

void SessionView::select_op(std::size_t op) {
    const auto result = detail_->result_of(op);
    select(op, result ? result : detail_->layer_after(op));
}

void SessionView::select_event(std::size_t event) {
    op_.reset();
    event_ = event;
    select_place(detail_->record_of(detail_->events[event]).site.users_line().text());
}

void SessionView::select_module(StepIndex step, const std::string& module) {
    const DistanceGrid& grid = grid_of(*results_, map_.layers().view);
    std::array<std::vector<std::size_t>, 2> others_and_shown;
    for (std::size_t layer = 0; layer < grid.layers.size(); ++layer) {
        if (const LayerKey& key = grid.layers[layer]; is_within(key.name.text(), module)) {
            others_and_shown[shows(map_.layers().view, key.role) ? 1 : 0].push_back(layer);
        }
    }
    if (const auto& [others, shown] = others_and_shown; !others.empty() || !shown.empty()) {
        const LayerKey key = layer_for(module, grid, shown.empty() ? others : shown, step);
        map_.reveal(module);
        select_layer(step, key);
    }
}

void SessionView::select_place(const std::string& place) {
    place_ = place;
    emit selection_changed();
}

void SessionView::select_first_difference() {
    if (results_) {
        map_.reveal(module_of_origin(*results_));
    }
    emit first_difference_wanted();
    followed_layer_.reset();
    op_.reset();
    go_to(results_ ? results_->focus_step() : 0);
}

void SessionView::select_finding(const Finding& finding) {
    followed_layer_.reset();
    op_.reset();
    go_to(std::clamp<StepIndex>(finding.step, 0, last_step()), finding);
}

void SessionView::go_to(StepIndex step, std::optional<Finding> finding) {
    wanted_finding_ = std::move(finding);
    step_ = step;
    emit step_changed();
    if (detail_ && detail_->step == step) {
        reader_.forget(&detail_);
        take_detail(detail_);
    } else if (stored_.browser) {
        reader_.request(
            &detail_, [browser = stored_.browser, step] { return browser->step(step); },
            [this](const auto& read) { take_detail(read); });
    }
}

void SessionView::take_detail(const std::shared_ptr<const StepDetail>& detail) {
    auto layer = followed_layer_ ? detail->find_layer(*followed_layer_) : std::nullopt;
    std::optional<std::size_t> op;
    if (op_ && *op_ < detail->ops.size() &&
        detail->record_of(detail->ops[*op_]).name == detail_->record_of(detail_->ops[*op_]).name) {
        op = op_;
    }
    if (!layer) {
        const Finding* const wanted = wanted_finding_ ? &*wanted_finding_ : results_->focus();
        layer = telling_layer(wanted, *detail);
        op = wanted != nullptr && !followed_layer_ ? detail->find_op(*wanted) : std::nullopt;
    }
    if (!op && layer) {
        op = detail->writer_of(*layer);
    }
    if (detail_ != detail) {
        detail_ = detail;
        op_.reset();
        event_.reset();
        layer_.reset();
        request_gains();
        emit detail_changed();
    }
    select(op, layer);
}

void SessionView::request_gains() {
    if (detail_) {
        reader_.request(
            &gains_,
            [browser = stored_.browser, detail = detail_] { return browser->gains(*detail); },
            [this](std::shared_ptr<const std::vector<Gain>> read) {
                gains_ = std::move(read);
                emit gains_changed();
            });
    } else {
        reader_.forget(&gains_);
        gains_ = nullptr;
    }
}

void SessionView::select(std::optional<std::size_t> op, std::optional<std::size_t> layer) {
    op_ = op;
    event_.reset();
    place_ = op ? detail_->record_of(detail_->ops[*op]).site.source.text() : "";
    const bool is_same_tensor = std::exchange(layer_, layer) == layer;
    if (!layer) {
        reader_.forget(&inspection_);
        inspection_ = nullptr;
        emit inspection_changed();
    } else if (followed_layer_ = detail_->layers[*layer].key; !is_same_tensor) {
        reader_.request(
            &inspection_,
            [browser = stored_.browser, detail = detail_, at = *layer] {
                return browser->inspect(*detail, at);
            },
            [this](std::shared_ptr<const Inspection> read) {
                inspection_ = std::move(read);
                emit inspection_changed();
            });
    }
    emit selection_changed();
}

void SessionView::request_fine_distances(StepRange steps) {
    if (stored_.browser && results_->layers.steps_per_row > 1) {
        reader_.request(
            &results_, [browser = stored_.browser, steps] { return browser->distances(steps); },
            [this](const auto& distances) { emit fine_distances_read(*distances); });
    }
}

}  // namespace twinrun::ui
