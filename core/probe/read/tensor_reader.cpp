#include "core/probe/read/tensor_reader.h"

#include <ATen/Parallel.h>

#include <numeric>

#include "core/base/checksum.h"
#include "core/base/collect.h"
#include "core/probe/read/devices.h"
#include "core/probe/read/memory_watch.h"
#include "core/probe/read/snapshot.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/tap/recording_pause.h"

namespace twinrun::probe {
namespace {

std::string kind_of_unreadable(const at::Tensor& tensor) {
    if (tensor.is_nested() || tensor.is_quantized()) {
        return tensor.is_nested() ? "nested" : "quantized";
    }
    if (tensor.layout() != c10::kStrided) {
        return tensor.is_mkldnn() ? "mkldnn" : "sparse";
    }
    return tensor.is_cpu() || tensor.is_cuda() ? "subclassed or traced"
                                               : c10::DeviceTypeName(tensor.device().type(), true);
}

bool is_plain_sparse(const at::Tensor& tensor) {
    return (tensor.is_sparse() || tensor.key_set().has_any(c10::sparse_csr_ks)) &&
           !tensor.is_meta() && !tensor.key_set().has(c10::DispatchKey::Python);
}

std::vector<at::Tensor> indices_of_sparse(const at::Tensor& tensor) {
    if (tensor.is_sparse()) {
        return {tensor._indices()};
    }
    if (tensor.layout() == c10::kSparseCsr || tensor.layout() == c10::kSparseBsr) {
        return {tensor.crow_indices(), tensor.col_indices()};
    }
    return {tensor.ccol_indices(), tensor.row_indices()};
}

std::uint64_t second_hash_on_cpu(const at::Tensor& tensor, Also also) {
    if (also == Also::signs) {
        const at::Tensor copy = walkable_copy(tensor);
        return fold(form_of(at::kBool, tensor.sizes()),
                    kernels::fingerprint_on_cpu(view_of(copy.defined() ? copy : tensor),
                                                kernels::Detail::signs, at::get_num_threads())
                        .hash);
    }
    const at::Tensor copy = tensor.is_contiguous() ? walkable_copy(tensor) : snapshot(tensor);
    return kernels::unordered_hash_on_cpu(view_of(copy.defined() ? copy : tensor));
}

void take_back(BufferState& buffer) {
    if (const auto gpu = std::exchange(buffer.lent_to, std::nullopt); gpu && !is_capturing(*gpu)) {
        wait_for(*gpu);
    }
}

/// Host memory is read by a GPU while its kernels work on it. The host would race with them, and
/// would drag managed memory back from the GPU.
void follow_loan(BufferState& buffer, const at::Tensor& on_host, ReadRequest request) {
    const auto gpu = request.borrower ? executor_for(*request.borrower) : std::nullopt;
    if (gpu && !on_host.is_conj() && !on_host.is_neg() &&
        kernels::cuda::can_reach(gpu->cuda_device, on_host.storage().data())) {
        buffer.lent_to = request.borrower;
    } else if (request.is_for_an_op()) {
        take_back(buffer);
    }
}

/// `buffer` is null for a temporary copy.
void read_on_cpu(const at::Tensor& tensor, BufferState* buffer, ReadRequest request,
                 Reading& reading) {
    const auto detail = reading.summary ? kernels::Detail::full : kernels::Detail::hash_only;
    const int threads = at::get_num_threads();
    const at::Tensor copy = walkable_copy(tensor);
    const kernels::StridedView view = view_of(copy.defined() ? copy : tensor);
    reading.fill_in(buffer == nullptr || copy.defined() || !may_keep_hash(*buffer, tensor)
                        ? kernels::fingerprint_on_cpu(view, detail, threads)
                        : fingerprint_once(*buffer, view, detail, threads, reading.has_kept_hash),
                    view.type);
    if (request.also != Also::nothing) {
        reading.second_hash = second_hash_on_cpu(tensor, request.also);
    }
}

}  // namespace

FutureReading TensorReader::read(const at::Tensor& tensor, ReadRequest request) {
    if (tensor.defined() && is_plain_sparse(tensor)) {
        return read_sparse(tensor, {.use = request.use,
                                    .is_sketched = request.is_sketched,
                                    .is_skipped = request.is_skipped});
    }
    const auto reading = std::make_shared<Reading>();
    if (tensor.defined()) {
        read_strided(tensor, request, reading);
    }
    return reading;
}

FutureReading TensorReader::read_sparse(const at::Tensor& tensor, ReadRequest request) {
    const ProbesOwnOps own_ops;
    const at::Tensor values = tensor.is_sparse() ? tensor._values() : tensor.values();
    auto indices =
        collect(indices_of_sparse(tensor), [&](const auto& part) { return download(part); });
    const auto reading = std::make_shared<Reading>();
    const auto set_form = [=, of_whole = form_of(tensor.scalar_type(), tensor.sizes()),
                           of_values = form_of(values.scalar_type(), values.sizes())] {
        std::uint64_t structure = of_whole;
        for (const FutureTensor& part : indices) {
            structure = fold(structure, checksum_of_memory(*part));
        }
        reading->form = of_values + structure;
    };
    if (const auto executor = executor_for(tensor.device()); executor && executor->is_cuda()) {
        gpus_.reads_on(*executor).then(set_form);
    } else {
        set_form();
    }
    read_strided(values, request, reading);
    return reading;
}

void TensorReader::read_strided(const at::Tensor& tensor, ReadRequest request,
                                const NewReading& reading) {
    if (!is_readable(tensor)) {
        reading->operand = {.hash = Hash::unread,
                            .layout = Layout({.dtype = kind_of_unreadable(tensor)})};
        return;
    }
    BufferState& buffer = identify(tensor, request, *reading);
    if (request.use == Use::promise || request.is_skipped) {
        reading->operand.hash = request.is_skipped ? Hash::skipped : Hash::absent;
        return;
    }
    if (request.also == Also::unordered_if_new) {
        request.also = reading->operand.buffer_is_new ? Also::unordered : Also::nothing;
    }
    reading->summary = request.is_sketched ? std::make_unique<Summary>() : nullptr;
    if (tensor.is_cpu()) {
        follow_loan(buffer, tensor, request);
    }
    const c10::Device device = buffer.lent_to.value_or(tensor.device());
    if (device.is_cpu()) {
        // A non-blocking copy may still be filling this memory. The program waits before its own
        // ops read it, but nothing has waited for the probe.
        if (buffer.arrives_on && (request.is_sketched || !request.is_for_an_op())) {
            kernels::cuda::synchronize(*buffer.arrives_on);
            buffer.arrives_on.reset();
        }
        read_on_cpu(tensor, &buffer, request, *reading);
        return;
    }
    device_ = device_.is_cpu() ? device : device_;
    if (const auto executor = executor_for(device)) {
        gpus_.read(*executor, tensor, buffer, request, reading);
    } else {
        read_by_copying(tensor, request, *reading);
    }
}

BufferState& TensorReader::identify(const at::Tensor& tensor, ReadRequest request,
                                    Reading& reading) {
    BufferState& buffer = buffers_[tensor.storage()];
    const std::uint64_t form = form_of(tensor.scalar_type(), tensor.sizes());
    reading.form = reading.form != 0 ? reading.form : form;  // A sparse tensor has its own.
    reading.operand = {.layout = layout_of(tensor, form),
                       .buffer = buffer.id,
                       .buffer_is_new = !std::exchange(buffer.has_been_named, true),
                       .fills_buffer = tensor.is_non_overlapping_and_dense() &&
                                       tensor.nbytes() == tensor.storage().nbytes()};
    if (!sees_writes_) {
        buffer.unwritten.reset();
    }
    if (request.follows_a_write()) {
        note_write(buffer, tensor);
    } else {
        check_written(buffer, tensor, reading);
    }
    if (request.use == Use::read_out || request.use == Use::state || !sees_writes_) {
        buffer.forget_hashes();
    }
    buffer.holds_state |= request.use == Use::state;
    buffer.is_written_later |= request.use == Use::promise;
    return buffer;
}

void TensorReader::read_by_copying(const at::Tensor& tensor, ReadRequest request,
                                   Reading& reading) {
    if (note_on_copying_.empty()) {
        note_on_copying_ = Symbol(
            "Tensors were read by copying each to the host, which may hide a race between "
            "streams, because " +
            why_no_kernels(tensor.device()) + ".");
    }
    read_on_cpu(*download(tensor), nullptr, request, reading);
}

FutureReading TensorReader::read_as_copy_of(const at::Tensor& on_host, Use use,
                                            const FutureReading& on_gpu, c10::Device gpu) {
    const auto reading = std::make_shared<Reading>();
    BufferState& buffer = identify(on_host, {use}, *reading);
    buffer.is_in_a_graph |= on_gpu->is_captured;
    if (use == Use::promise && !on_gpu->is_captured) {
        buffer.arrives_on = executor_for(gpu);
    }
    gpus_.reads_of(*on_gpu).then([=] {
        reading->operand.hash = on_gpu->operand.hash;
        reading->finiteness = on_gpu->finiteness;
    });
    return reading;
}

FutureTensor TensorReader::download(const at::Tensor& tensor) {
    const auto copy = std::make_shared<at::Tensor>();
    if (const auto executor = executor_for(tensor.device()); executor && executor->is_cuda()) {
        gpus_.reads_on(*executor).download(*executor, tensor,
                                           [copy](const at::Tensor& on_host) { *copy = on_host; });
    } else {
        if (!device_.is_cpu() && is_readable(tensor)) {
            take_back(buffer_of(tensor));
        }
        const ProbesOwnOps own_ops;
        *copy = snapshot(tensor).cpu();
    }
    return copy;
}

void TensorReader::add_allocation(const at::Tensor& tensor, const Placement& placement) {
    const auto executor =
        is_readable(tensor) && tensor.numel() > 0 ? executor_for(tensor.device()) : std::nullopt;
    if (!executor) {
        return;  // Without a sample, all that a kernel outside the dispatcher fills would look
                 // unwritten.
    }
    auto& allocation = note_allocation(buffers_[tensor.storage()], tensor, placement);
    if (executor->is_cuda()) {
        gpus_.sample_allocation(*executor, tensor, allocation);
    }
}

void TensorReader::finish_step() {
    gpus_.finish_step();
    buffers_.recycle();
}

Layout TensorReader::layout_of(const at::Tensor& tensor, std::uint64_t form) {
    const c10::IntArrayRef strides = tensor.strides();
    Layout& layout = layouts_[std::accumulate(strides.begin(), strides.end(), form, fold)];
    if (layout.empty()) {
        const DType dtype = dtype_of(tensor.scalar_type());
        layout = Layout({dtype == DType::other ? toString(tensor.scalar_type()) : name_of(dtype),
                         tensor.sizes().vec(), strides.vec()});
    }
    return layout;
}

}  // namespace twinrun::probe
