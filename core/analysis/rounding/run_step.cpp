#include "core/analysis/rounding/run_step.h"

namespace twinrun {

LayerKey family_of(const LayerKey& key) {
    return key.name->call == 1 && key.name->rank == no_rank
               ? key
               : LayerKey{LayerName({.name = key.name->name, .output = key.name->output}),
                          key.role};
}

RunStep::RunStep(Step recorded, Side side, std::span<const Control> controls, std::size_t row)
    : step(with_read_outs(std::move(recorded))), flow(step), pieces(step.layers.size()) {
    std::unordered_map<LayerKey, Hash> found;
    for (const FoundState& state : step.found_state) {
        found.emplace(state.key, state.operand.hash);
    }
    for (std::size_t layer = 0; layer < pieces.size(); ++layer) {
        const LayerRecord& record = step.layers[layer];
        Piece& piece = pieces[layer];
        piece = {.record = &record, .writer = flow.writers[layer], .found = found[record.key]};
        for (const Control& control : controls) {
            if (control.run == side && row < control.steps.size()) {
                const ControlDistance& distance = control.steps[row].at(layer);
                piece.control = {std::max(piece.control.total, distance.total),
                                 std::max(piece.control.added, distance.added)};
            }
        }
        Pieces& family = families_[family_of(record.key)];
        if (family.empty()) {
            order_.push_back(family_of(record.key));
        }
        family.push_back(&piece);
    }
    for (auto& [key, family] : families_) {
        std::ranges::stable_sort(family, {},
                                 [](const Piece* piece) { return piece->record->key.name->rank; });
    }
}

Pieces RunStep::pieces_of(std::span<const LayerName> names, Role role) const {
    Pieces all;
    for (const LayerName& name : names) {
        if (const auto family = families_.find({name, role}); family != families_.end()) {
            all.insert(all.end(), family->second.begin(), family->second.end());
        }
    }
    return all;
}

std::vector<LayerName> RunStep::names_of(Role role) const {
    std::vector<LayerName> names;
    for (const LayerKey& key : order_) {
        if (key.role == role) {
            names.push_back(key.name);
        }
    }
    return names;
}

}  // namespace twinrun
