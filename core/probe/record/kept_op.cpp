#include "core/probe/record/kept_op.h"

#include "core/probe/read/snapshot.h"
#include "core/probe/read/tensor_types.h"
#include "core/trace/digest.h"
#include "core/trace/journal_names.h"
#include "core/trace/journal_writer.h"

namespace twinrun::probe {
namespace {

std::vector<ReplayTensor> numbered_copies(const std::vector<FutureTensor>& copies) {
    std::vector<ReplayTensor> records;
    for (std::uint32_t number = 0; number < copies.size(); ++number) {
        if (copies[number]) {
            const auto tensor = to_stored(*copies[number]);
            records.push_back({number, static_cast<Hash>(digest(*tensor)), tensor});
        }
    }
    return records;
}

}  // namespace

bool KeptOp::is_next(const OpRecord& op) {
    return place_digest(op) == address_.place && calls_seen_++ == address_.call;
}

std::size_t KeptOp::keep_inputs(std::span<const at::Tensor> tensors, TensorReader& reader) {
    return keep(tensors, reader, inputs_);
}

std::size_t KeptOp::keep_outputs(std::span<const at::Tensor> tensors, TensorReader& reader) {
    return keep(tensors, reader, outputs_);
}

std::size_t KeptOp::keep(std::span<const at::Tensor> tensors, TensorReader& reader,
                         std::vector<FutureTensor>& copies) {
    std::size_t bytes = 0;
    for (const at::Tensor& tensor : tensors) {
        const bool is_kept =
            std::ranges::count(address_.operands, inputs_.size() + outputs_.size()) > 0 &&
            tensor.defined() && is_storable(tensor);
        copies.push_back(is_kept ? reader.download(tensor) : nullptr);
        bytes += is_kept ? tensor.nbytes() : 0;
    }
    return bytes;
}

void KeptOp::write(const std::filesystem::path& journal, Rank rank) const {
    if (rank != address_.rank || is_still_to_come()) {
        return;
    }
    // This uses the format of a replay's journal, with the op's real output as its only result.
    if (const auto path = claim_journal(replay_journal(journal), no_rank); !path.empty()) {
        JournalWriter writer(path);
        writer.write(RunInfo{});
        writer.write(ReplayStart{.inputs = numbered_copies(inputs_)});
        writer.write(ReplayResult{numbered_copies(outputs_)});
        writer.write(RunEnd{});
    }
}

}  // namespace twinrun::probe
