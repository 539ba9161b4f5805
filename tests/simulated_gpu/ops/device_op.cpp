#include "tests/simulated_gpu/ops/device_op.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/Parallel.h>
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full_like.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>

#include <iostream>

#include "tests/simulated_gpu/memory.h"
#include "tests/simulated_gpu/ops/rounding.h"
#include "tests/simulated_gpu/streams.h"

// Both functions come with PyTorch's wheel, and affect only the calling thread.
extern "C" void omp_set_num_threads(int threads);
extern "C" int MKL_Set_Num_Threads_Local(int threads);  // NOLINT(readability-identifier-naming)

namespace twinrun::simulated {
namespace {

/// Sends this thread's ops straight to the CPU's kernels. Those ops stand for the inside of a GPU
/// kernel, so neither autograd nor twinrun's probe may see them.
struct InsideKernel {
    c10::impl::ForceDispatchKeyGuard keys{
        c10::DispatchKeySet(c10::DispatchKey::CPU),
        c10::autograd_dispatch_keyset_with_ADInplaceOrView | c10::autocast_dispatch_keyset};
};

/// A GPU's results do not depend on the host's thread count, so the simulation uses one thread.
class OnOneThread {
public:
    OnOneThread() { omp_set_num_threads(1); }
    ~OnOneThread() {
        omp_set_num_threads(of_openmp_);
        MKL_Set_Num_Threads_Local(of_mkl_);
    }
    OnOneThread(const OnOneThread&) = delete;
    OnOneThread& operator=(const OnOneThread&) = delete;

private:
    int of_openmp_ = at::get_num_threads();
    int of_mkl_ = MKL_Set_Num_Threads_Local(1);
};

c10::IValue map_tensors(const c10::IValue& value, const auto& replace) {
    const auto of_item = [&](const c10::IValue& item) {
        return item.isTensor() && item.toTensor().defined() ? replace(item.toTensor()) : item;
    };
    if (!value.isTensorList() && !value.isOptionalTensorList()) {
        return of_item(value);
    }
    const c10::impl::GenericList list(value.toList().elementType());
    for (const c10::IValue& item : value.toListRef()) {
        list.push_back(of_item(item));
    }
    return list;
}

Values map_tensors(Values values, const auto& replace) {
    for (c10::IValue& value : values) {
        value = map_tensors(value, replace);
    }
    return values;
}

std::vector<at::Tensor> tensors_in(const auto& values) {
    std::vector<at::Tensor> tensors;
    map_tensors(values, [&](const at::Tensor& tensor) {
        return c10::IValue(tensors.emplace_back(tensor));
    });
    return tensors;
}

/// Returns a CPU tensor over the same memory. Like a CUDA graph, it does not keep the memory alive.
at::Tensor host_view(const at::Tensor& tensor) {
    const InsideKernel inside;
    if (tensor.numel() == 0) {
        return at::detail::empty_strided_cpu(tensor.sizes(), tensor.strides(),
                                             tensor.scalar_type());
    }
    at::Tensor view = at::from_blob(reachable(tensor.const_data_ptr(), 1), tensor.sizes(),
                                    tensor.strides(), tensor.options().device(at::kCPU));
    view._set_conj(tensor.is_conj());
    view._set_neg(tensor.is_neg());
    return view;
}

/// As the real ops do, it refuses tensors on two devices, apart from numbers, indices and lengths.
c10::Device device_of_call(const c10::FunctionSchema& schema, const Values& arguments) {
    std::optional<c10::Device> device;
    std::optional<c10::Device> other;
    for (std::size_t number = 0; number < arguments.size(); ++number) {
        const std::string& name = schema.arguments()[number].name();
        const bool may_be_on_host = arguments[number].isOptionalTensorList() || name == "scalars" ||
                                    name.ends_with("lengths") || name == "batch_sizes";
        for (const at::Tensor& tensor : tensors_in(arguments[number])) {
            if (tensor.is_cuda() && !device) {
                device = tensor.device();
            } else if (tensor.is_cuda() ? tensor.device() != device
                                        : tensor.dim() > 0 && !may_be_on_host) {
                other = tensor.device();
            }
        }
    }
    if (const auto named = schema.argumentIndexWithName("device");
        named && arguments[*named].isDevice()) {
        const c10::Device wanted = arguments[*named].toDevice();
        device = wanted.has_index() ? wanted : device;
    }
    const c10::Device found = device.value_or(c10::Device(c10::kCUDA, c10::cuda::current_device()));
    TORCH_CHECK(!other, "Expected all tensors to be on the same device, but ", schema.name(),
                " found ", found, " and ", other.value_or(found));
    return found;
}

/// Whether the real op has to bring a size or a value to the host, and so waits for the stream.
bool waits_for_the_device(const HostCall& call) {
    if (call.has("indices") && call["indices"].isOptionalTensorList()) {
        const bool fills = call.has("values") && call.tensor("values").numel() == 1;
        return !fills && std::ranges::count(tensors_in(call["indices"]), at::kBool,
                                            &at::Tensor::scalar_type) > 0;
    }
    const bool is_told_the_size = call.has("output_size") && !call["output_size"].isNone();
    return (call.op.hasTag(at::Tag::dynamic_output_shape) && !is_told_the_size) ||
           call.op.hasTag(at::Tag::data_dependent_output);
}

/// Advances the real CUDA generator, which in a capture hands out pointers for each replay to read.
std::optional<at::PhiloxCudaState> draw_for(const HostCall& call, c10::Device device) {
    if (!call.op.hasTag(at::Tag::nondeterministic_seeded) ||
        call.op.schema().name().ends_with("_backward") ||
        (call.has("dropout_p") && call["dropout_p"].toDouble() == 0)) {
        return std::nullopt;
    }
    at::Generator generator = call.has("generator") && call["generator"].isGenerator()
                                  ? call["generator"].toGenerator()
                                  : at::cuda::detail::getDefaultCUDAGenerator(device.index());
    const std::scoped_lock lock(generator.mutex());
    return at::check_generator<at::CUDAGeneratorImpl>(generator)->philox_cuda_state(4);
}

at::Generator generator_at(const at::PhiloxCudaState& state) {
    const auto value_of = [&](at::PhiloxCudaState::Payload payload) {
        return state.captured_ ? *reinterpret_cast<std::uint64_t*>(reachable(payload.ptr, 8))
                               : payload.val;
    };
    // The CPU's generator uses only the lower half of its seed.
    const std::uint64_t mixed = (value_of(state.seed_) * 0x9e3779b97f4a7c15 >> 32) +
                                value_of(state.offset_) + state.offset_intragraph_;
    return at::detail::createCPUGenerator(mixed);
}

/// One op from its call to its results.
class DeviceOp {
public:
    DeviceOp(const c10::OperatorHandle& op, const Values& arguments, HostOps::mapped_type compute)
        : device_(device_of_call(op.schema(), arguments)),
          guard_(device_),
          stream_(c10::cuda::getCurrentCUDAStream().stream()),
          compute_(compute),
          call_{op, arguments, std::nullopt, at::globalContext().deterministicAlgorithms()} {
        if (waits_for_the_device(call_)) {
            C10_CUDA_CHECK(cudaStreamSynchronize(stream_));
        }
        draw_ = draw_for(call_, device_);
    }

    Values run() {
        bool is_capturing = false;
        C10_CUDA_CHECK(status_of([&] {
            ++machine().counts.pytorch_ops;
            is_capturing = stream_of(stream_).capture != nullptr;
        }));
        std::int64_t bytes = bytes_of_written_arguments();
        Values results = is_capturing ? capture() : run_now();
        for (const auto& [result, tensor] : to_fill_) {
            bytes += static_cast<std::int64_t>(tensor.nbytes());
        }
        const std::scoped_lock lock(machine().mutex);
        machine().counts.bytes_written += bytes;
        return results;
    }

private:
    [[nodiscard]] std::int64_t bytes_of_written_arguments() const {
        std::size_t bytes = 0;
        for (std::size_t number = 0; number < call_.arguments.size(); ++number) {
            const c10::AliasInfo* const alias = call_.op.schema().arguments()[number].alias_info();
            for (const at::Tensor& tensor : tensors_in(call_.arguments[number])) {
                bytes += alias != nullptr && alias->isWrite() ? tensor.nbytes() : 0;
            }
        }
        return static_cast<std::int64_t>(bytes);
    }

    Values run_now() {
        catch_up_with_stream();
        const Values given = std::exchange(call_.arguments, with_views(call_.arguments));
        const Values results = computed(call_, draw_, compute_);
        Values on_device = place(results, given, call_.arguments);
        // The results may have been given memory that a queued kernel has yet to read.
        catch_up_with_stream();
        for (const auto& [result, tensor] : to_fill_) {
            const InsideKernel inside;
            host_view(tensor).copy_(result);
        }
        return on_device;
    }

    /// Adds the op to the graph. Its inputs hold no real values yet, so the shapes of its results
    /// come from a trial on stand-ins.
    Values capture() {
        const Values given = call_.arguments;
        const auto [stand_ins, results] = trial(given);
        Values on_device = place(results, given, stand_ins);
        call_.arguments = map_tensors(with_views(given), [](const at::Tensor& tensor) {
            const InsideKernel inside;  // A number from the host is copied into the graph.
            return c10::IValue(tensor.storage().resizable() && !is_number(tensor) ? tensor.clone()
                                                                                  : tensor);
        });
        const Work replay = [call = call_, draw = draw_, compute = compute_,
                             views = tensors_in(with_views(on_device))](Stream& /*own*/) {
            try {
                const std::vector<at::Tensor> values = tensors_in(computed(call, draw, compute));
                for (std::size_t number = 0; number < values.size(); ++number) {
                    const InsideKernel inside;
                    if (!values[number].is_meta()) {
                        views.at(number).copy_(values[number]);
                    }
                }
            } catch (const c10::Error& error) {
                std::cerr << call.op.schema().name() << ": " << error.what_without_backtrace()
                          << '\n';
                machine().sticky_error = cudaErrorAssert;
            }
        };
        C10_CUDA_CHECK(status_of([&] { enqueue(stream_of(stream_), replay); }));
        return on_device;
    }

    /// Runs the op on stand-ins, and returns them and the results. It tries zeros, which are valid
    /// indices, and then ones, which suit divisors and assertions.
    [[nodiscard]] std::pair<Values, Values> trial(const Values& given) const {
        const auto filled_with = [&](int value) {
            HostCall call = call_;
            call.is_a_trial = true;
            call.arguments = map_tensors(with_views(given), [&](const at::Tensor& tensor) {
                const InsideKernel inside;
                const bool is_from_the_host = tensor.storage().resizable() && tensor.numel() > 0;
                return c10::IValue(is_from_the_host ? tensor : at::full_like(tensor, value));
            });
            return std::pair(
                call.arguments,
                computed(call, draw_ ? std::optional(at::PhiloxCudaState()) : draw_, compute_));
        };
        try {
            return filled_with(0);
        } catch (const c10::Error&) {
            return filled_with(1);
        }
    }

    static bool is_number(const at::Tensor& tensor) {
        return tensor.unsafeGetTensorImpl()->is_wrapped_number();
    }

    static Values with_views(const Values& values) {
        return map_tensors(values, [](const at::Tensor& tensor) {
            return c10::IValue(tensor.is_cuda() ? host_view(tensor) : tensor);
        });
    }

    static Values computed(HostCall call, const std::optional<at::PhiloxCudaState>& draw,
                           HostOps::mapped_type compute) {
        const InsideKernel inside;
        const OnOneThread on_one_thread;
        call.generator = draw ? std::optional(generator_at(*draw)) : std::nullopt;
        Values results = compute(call);
        // An op without results, such as a fused optimizer's, writes to its first argument.
        for (const at::Tensor& result :
             results.empty() ? tensors_in(call.arguments.front()) : tensors_in(results)) {
            round_as_a_gpu_might(call, result);
        }
        return results;
    }

    /// Finds the device's tensor for each result: one of the arguments, or a new one.
    Values place(const Values& results, const Values& given, const Values& used) {
        const std::vector<at::Tensor> on_device = tensors_in(given);
        const std::vector<at::Tensor> on_host = tensors_in(used);
        for (std::size_t number = 0; number < on_host.size(); ++number) {
            // An empty `out` argument, which the CPU's kernel has given a size.
            if (const at::Tensor& out = on_host[number]; on_device[number].sizes() != out.sizes()) {
                on_device[number].resize_({out.numel()}).as_strided_(out.sizes(), out.strides());
                to_fill_.emplace_back(out, on_device[number]);
            }
        }
        return map_tensors(results, [&](const at::Tensor& result) -> c10::IValue {
            for (std::size_t number = 0; number < on_host.size(); ++number) {
                if (on_host[number].is_same(result)) {
                    return on_device[number];
                }
            }
            at::Tensor made = at::_ops::empty_strided::redispatch(
                c10::DispatchKeySet(c10::DispatchKey::CUDA), result.sym_sizes(),
                result.sym_strides(), result.scalar_type(), at::kStrided, device_, false);
            if (!result.is_meta()) {
                to_fill_.emplace_back(result, made);
            }
            return made;
        });
    }

    void catch_up_with_stream() const {
        C10_CUDA_CHECK(status_of([&] { catch_up(stream_of(stream_)); }));
    }

    c10::Device device_;
    c10::cuda::CUDAGuard guard_;
    cudaStream_t stream_;
    HostOps::mapped_type compute_;
    HostCall call_;
    std::optional<at::PhiloxCudaState> draw_;
    std::vector<std::pair<at::Tensor, at::Tensor>> to_fill_;  ///< A result, and where it belongs.
};

}  // namespace

void run_on_device(const c10::OperatorHandle& op, c10::Stack& stack, HostOps::mapped_type compute) {
    const Values results =
        DeviceOp(op, torch::jit::pop(stack, op.schema().arguments().size()), compute).run();
    stack.insert(stack.end(), results.begin(), results.end());
}

}  // namespace twinrun::simulated
