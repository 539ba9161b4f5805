#include "core/pipeline/equal_tensors.h"

#include <algorithm>

namespace twinrun {
namespace {

std::unordered_set<Hash> stored_in(const Step& step) {
    std::unordered_set<Hash> hashes;
    for (const LayerRecord& layer : step.layers) {
        if (layer.tensor) {
            hashes.insert(layer.operand.hash);
        }
    }
    return hashes;
}

}  // namespace

void EqualTensors::thin_out(Step& a, Step& b) {
    const std::array stored{stored_in(a), stored_in(b)};
    if (stored[0].empty() || !has_large_model(a)) {
        return;
    }
    for (Step* step : {&a, &b}) {
        for (LayerRecord& layer : step->layers) {
            const Hash hash = layer.operand.hash;
            if (!layer.tensor || !stored[0].contains(hash) || !stored[1].contains(hash) ||
                kept_.contains(hash)) {
                continue;
            }
            if (layer.tensor->bytes.size() <= room_) {
                room_ -= layer.tensor->bytes.size();
                kept_.insert(hash);
            } else {
                layer.tensor = nullptr;
            }
        }
    }
}

}  // namespace twinrun
