#include "core/probe/tensor_reader.h"

#include <cmath>

#include "core/probe/devices.h"
#include "core/probe/memory_watch.h"
#include "core/probe/tensor_types.h"
#include "core/probe/untapped.h"
#include "core/trace/checksum.h"
#include "core/trace/text.h"

namespace twinrun::probe {
namespace {

std::uint64_t fold_all(std::uint64_t state, c10::IntArrayRef numbers) {
    for (const std::int64_t number : numbers) {
        state = fold(state, number);
    }
    return state;
}

/// A digest of dtype and shape.
std::uint64_t form_of(const at::Tensor& tensor) {
    return fold_all(fold(tensor.dim(), static_cast<std::uint64_t>(tensor.scalar_type())),
                    tensor.sizes());
}

std::string bracketed(c10::IntArrayRef numbers) {
    std::vector<std::string> parts;
    for (const std::int64_t number : numbers) {
        parts.push_back(std::to_string(number));
    }
    return "[" + join(parts, ",") + "]";
}

Symbol describe_unreadable(const at::Tensor& tensor) {
    if (tensor.is_nested() || tensor.is_quantized()) {
        return Symbol(tensor.is_nested() ? "nested" : "quantized");
    }
    if (tensor.layout() != c10::kStrided) {
        return Symbol(tensor.is_mkldnn() ? "mkldnn" : "sparse");
    }
    return Symbol(is_readable(tensor) || tensor.is_meta()
                      ? c10::DeviceTypeName(tensor.device().type(), true)
                      : "subclassed or traced");
}

/// Undefined if the kernels can walk the tensor's own memory.
at::Tensor walkable_copy(const at::Tensor& tensor) {
    const bool is_walkable =
        !tensor.is_conj() && !tensor.is_neg() && tensor.dim() < kernels::StridedView::max_rank;
    return is_walkable ? at::Tensor() : snapshot(tensor);
}

bool is_plain_sparse(const at::Tensor& tensor) {
    return (tensor.is_sparse() || tensor.key_set().has_any(c10::sparse_csr_ks)) &&
           !tensor.is_meta() && !tensor.key_set().has(c10::DispatchKey::Python);
}

kernels::StridedView view_of(const at::Tensor& tensor) {
    const std::int64_t parts = tensor.is_complex() ? 2 : 1;
    const kernels::ElementType type = element_type_of(tensor.scalar_type());
    if (tensor.is_contiguous()) {
        return kernels::contiguous_view(tensor.const_data_ptr(), type, tensor.numel() * parts);
    }
    kernels::StridedView view{.data = tensor.const_data_ptr(), .type = type};
    for (std::int64_t dimension = 0; dimension < tensor.dim(); ++dimension) {
        view.add_dimension(tensor.size(dimension), tensor.stride(dimension) * parts);
    }
    view.add_dimension(parts, 1);
    return view;
}

void fill_in(Reading& reading, std::uint64_t form, const kernels::Fingerprint& fingerprint) {
    reading.operand.hash = static_cast<Hash>(fold(form, fingerprint.hash));
    if (reading.summary) {
        *reading.summary = {std::sqrt(fingerprint.sum_of_squares), fingerprint.nan_count,
                            fingerprint.infinity_count, fingerprint.sketch};
    }
}

}  // namespace

FutureReading TensorReader::read(const at::Tensor& tensor, Use use) {
    if (!tensor.defined()) {
        return std::make_shared<Reading>();
    }
    return is_plain_sparse(tensor) ? read_sparse(tensor, use) : read_strided(tensor, use, 0);
}

FutureReading TensorReader::read_sparse(const at::Tensor& tensor, Use use) {
    const Unseen unseen;
    std::vector<at::Tensor> indices;
    if (tensor.is_sparse()) {
        indices = {tensor._indices()};
    } else if (tensor.layout() == c10::kSparseCsr || tensor.layout() == c10::kSparseBsr) {
        indices = {tensor.crow_indices(), tensor.col_indices()};
    } else {
        indices = {tensor.ccol_indices(), tensor.row_indices()};
    }
    std::uint64_t structure = form_of(tensor);
    for (const at::Tensor& part : indices) {
        structure = fold(structure, checksum_of_memory(part.cpu().contiguous()));
    }
    return read_strided(tensor.is_sparse() ? tensor._values() : tensor.values(), use, structure);
}

FutureReading TensorReader::read_strided(const at::Tensor& tensor, Use use,
                                         std::uint64_t structure) {
    auto reading = std::make_shared<Reading>();
    Operand& operand = reading->operand;
    const auto executor = is_readable(tensor) ? executor_for(tensor.device()) : std::nullopt;
    if (!executor) {
        operand = {.hash = Hash::unread, .layout = describe_unreadable(tensor)};
        return reading;
    }
    BufferState& buffer = buffers_[tensor.storage()];
    const std::uint64_t plain_form = form_of(tensor);
    operand.layout = layout_of(tensor, plain_form);
    operand.buffer = buffer.id;
    operand.buffer_is_new = !std::exchange(buffer.has_been_named, true);
    operand.fills_buffer =
        tensor.is_non_overlapping_and_dense() && tensor.nbytes() == tensor.storage().nbytes();
    if (use == Use::input || use == Use::layer) {
        check_written(buffer, tensor, *reading);
    } else {
        note_write(buffer, tensor);
    }
    if (use == Use::promise) {
        buffer.is_written_unseen = true;
        return reading;
    }

    const std::uint64_t form = plain_form + structure;
    const auto detail = use == Use::layer ? kernels::Detail::full : kernels::Detail::hash_only;
    reading->summary = use == Use::layer ? std::make_unique<Summary>() : nullptr;
    const at::Tensor copy = walkable_copy(tensor);
    const kernels::StridedView view = view_of(copy.defined() ? copy : tensor);
    if (executor->is_cuda() || queueing_ == Queueing::everything) {
        device_ = device_.is_cpu() ? tensor.device() : device_;
        Stream& stream =
            streams_.try_emplace({executor->cuda_device, executor->cuda_stream}, *executor)
                .first->second;
        stream.queue.push(view, detail);
        stream.waiting.push_back({reading, form});
    } else if (copy.defined() || !may_keep_hash(buffer, tensor)) {
        fill_in(*reading, form, kernels::fingerprint_on_cpu(view, detail, executor->cpu_threads));
    } else {
        fill_in(*reading, form, fingerprint_once(buffer, view, detail, executor->cpu_threads));
    }
    return reading;
}

void TensorReader::add_allocation(const at::Tensor& tensor, const Placement& placement) {
    if (is_readable(tensor) && tensor.numel() > 0) {
        note_allocation(buffers_[tensor.storage()], tensor, placement);
    }
}

void TensorReader::finish_step() {
    for (auto& [key, stream] : streams_) {
        const auto fingerprints = stream.queue.collect();
        for (std::size_t index = 0; index < fingerprints.size(); ++index) {
            const Queued& queued = stream.waiting[index];
            fill_in(*queued.reading, queued.form, fingerprints[index]);
        }
        stream.waiting.clear();
    }
    buffers_.recycle();
}

Symbol TensorReader::layout_of(const at::Tensor& tensor, std::uint64_t form) {
    Symbol& layout = layouts_[fold_all(form, tensor.strides())];
    if (layout.empty()) {
        const DType dtype = dtype_of(tensor.scalar_type());
        layout = Symbol((dtype == DType::other ? toString(tensor.scalar_type()) : name_of(dtype)) +
                        bracketed(tensor.sizes()) + " strides" + bracketed(tensor.strides()));
    }
    return layout;
}

std::uint64_t checksum_of_memory(const at::Tensor& tensor) {
    return checksum({static_cast<const std::byte*>(tensor.const_data_ptr()), tensor.nbytes()});
}

std::uint64_t unordered_hash(const at::Tensor& tensor) {
    if (!tensor.defined() || !is_readable(tensor) || !tensor.is_cpu()) {
        return 0;
    }
    const at::Tensor copy = tensor.is_contiguous() ? walkable_copy(tensor) : snapshot(tensor);
    return kernels::unordered_hash_on_cpu(view_of(copy.defined() ? copy : tensor));
}

at::Tensor snapshot(const at::Tensor& tensor) {
    const Unseen unseen;
    return tensor.clone(c10::MemoryFormat::Contiguous);
}

std::shared_ptr<const Tensor> to_stored(const at::Tensor& snapshot) {
    const Unseen unseen;
    const at::Tensor on_host = snapshot.cpu();
    const auto* const bytes = static_cast<const std::byte*>(on_host.const_data_ptr());
    return std::make_shared<Tensor>(Tensor{
        dtype_of(on_host.scalar_type()), on_host.sizes().vec(), {bytes, bytes + on_host.nbytes()}});
}

}  // namespace twinrun::probe
