#include "core/session/layout.h"

#include "core/base/checksum.h"
#include "core/trace/digest.h"

namespace twinrun::layout {

std::string run_name(std::size_t run) {
    return run == 0 ? "a" : "b";
}

std::string escaped(const std::string& name) {
    if (name.empty() || name == ".") {
        return name.empty() ? "%" : "%2E";
    }
    std::string component;
    for (const char character : name) {
        if (character == '%' || character == '/') {
            component += character == '%' ? "%25" : "%2F";
        } else if (character == '\0') {
            component += "%00";
        } else {
            component += character;
        }
    }
    return component;
}

std::string TensorPaths::next(const LayerKey& key) {
    const int occurrence = ++seen_[key];
    return "tensors/" + escaped(key.name.text()) + "/" + name_of(key.role) + "/" +
           std::to_string(step_) + (occurrence == 1 ? "" : "-" + std::to_string(occurrence));
}

std::uint64_t stored_digest(const Step& step, const std::vector<LayerRow>& layers) {
    std::uint64_t state = digest(step);
    for (const LayerRow& layer : layers) {
        state = fold(state, layer.tensor_digest);
    }
    return state;
}

}  // namespace twinrun::layout
