#include "core/workflows/export/tensor_file.h"

#include <nlohmann/json.hpp>

namespace twinrun {
namespace {

const char* safetensors_name(DType dtype) {
    // In the order of DType.
    constexpr std::array names{"U8", "F16", "BF16", "F32", "F64", "BOOL",
                               "I8", "U8",  "I16",  "I32", "I64"};
    static_assert(names.size() == names_of(DType{}).size());
    return names.at(static_cast<std::size_t>(dtype));
}

std::string_view as_text(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

void write_safetensors(const Inspection& inspection, bool emulated, const TextSink& sink) {
    nlohmann::json header{{"__metadata__",
                           {{"layer", inspection.layer.key.name.text()},
                            {"role", name_of(inspection.layer.key.role)},
                            {"step", std::to_string(inspection.step)},
                            {"from_other_runs", inspection.is_from_other_runs ? "true" : "false"},
                            {"emulated", emulated ? "true" : "false"}}}};
    std::size_t offset = 0;
    for (const std::size_t run : {0, 1}) {
        if (const auto& tensor = inspection.tensors[run]) {
            header[run == 0 ? "a" : "b"] = {
                {"dtype", safetensors_name(tensor->dtype)},
                {"shape", tensor->shape},
                {"data_offsets", {offset, offset + tensor->bytes.size()}}};
            offset += tensor->bytes.size();
        }
    }
    std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    // Readers that map the file want the values to start at a multiple of 8.
    text.resize((text.size() + 7) / 8 * 8, ' ');
    const std::uint64_t length = text.size();
    sink(as_text(std::as_bytes(std::span(&length, 1))));
    sink(text);
    for (const auto& tensor : inspection.tensors) {
        sink(tensor ? as_text(tensor->bytes) : "");
    }
}

}  // namespace twinrun
