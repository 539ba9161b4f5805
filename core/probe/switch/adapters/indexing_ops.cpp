// index_add, scatter_add, scatter_reduce and index_put.

#include <ATen/ExpandUtils.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/OpMathType.h>

#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/adapters/scatter_lists.h"

namespace twinrun::probe {
namespace {

bool is_index(const at::Tensor& tensor) {
    return tensor.scalar_type() == at::kLong || tensor.scalar_type() == at::kInt;
}

bool can_write(const KernelCall& call) {
    return !call.in_place || at::has_internal_overlap(call.tensor(0)) != at::MemOverlap::Yes;
}

at::Tensor destination(const KernelCall& call, at::MemoryFormat format) {
    return call.in_place ? call.tensor(0) : call.tensor(0).clone(format);
}

/// Returns the dimension argument of index_add or scatter_add, or nothing if PyTorch should handle
/// the call. That includes integers, whose sums are exact in any order.
std::optional<std::int64_t> dimension_to_add_along(const KernelCall& call) {
    const at::Tensor& self = call.tensor(0);
    const std::int64_t dimension = call.arguments[1].toInt();
    if (!floating_type_of(self.scalar_type()) || !can_write(call) || dimension < -self.dim() ||
        dimension >= self.dim() || !is_index(call.tensor(2)) ||
        call.tensor(2).device() != self.device() || !is_like(call.tensor(3), self) ||
        call.tensor(3).dim() != self.dim()) {
        return std::nullopt;
    }
    return (dimension + self.dim()) % self.dim();
}

/// How many values each cell of `self` gets. Where the index is only expanded, as over the features
/// of a graph's nodes, the counts have size 1.
at::Tensor count_contributions(const at::Tensor& self, std::int64_t dimension, at::Tensor index) {
    Sizes sizes = self.sizes().vec();
    for (std::int64_t at = 0; at < self.dim(); ++at) {
        if (at != dimension && index.stride(at) == 0 && index.size(at) == sizes[at]) {
            index = index.slice(at, 0, 1);
            sizes[at] = index.size(at);
        }
    }
    const at::Tensor counts = self.new_zeros(sizes, at::kInt);
    return counts.scatter_add_(dimension, index.to(at::kLong),
                               counts.new_ones({}).expand(index.sizes()));
}

/// For scatter_add and scatter_reduce. Unless it `includes_self`, cells that get a value start at
/// zero.
Results add_along_dimension(const KernelCall& call, bool includes_self, bool averages) {
    const auto dimension = dimension_to_add_along(call);
    const at::Tensor& self = call.tensor(0);
    const at::Tensor& index = call.tensor(2);
    if (!dimension || index.dim() != self.dim()) {
        return {};
    }
    // Only as much of the source and of the result takes part as the index covers.
    at::Tensor source = call.tensor(3);
    const at::Tensor result = destination(call, at::MemoryFormat::Contiguous);
    at::Tensor covered = result;
    for (std::int64_t at = 0; at < self.dim(); ++at) {
        if (index.size(at) > source.size(at) ||
            (at != *dimension && index.size(at) > self.size(at))) {
            return {};
        }
        source = source.slice(at, 0, index.size(at));
        covered = at == *dimension ? covered : covered.slice(at, 0, index.size(at));
    }
    // A new result can be thrown away, so its indices are checked only if the kernel has not seen
    // them all to be in range. That saves reading them twice.
    const bool checks_first = call.in_place || !includes_self || averages;
    if (checks_first) {
        check_range(index, 0, self.size(*dimension));
    }
    const at::Tensor counts =
        !includes_self || averages ? count_contributions(self, *dimension, index) : at::Tensor();
    if (!includes_self) {
        source = source.is_alias_of(result) ? source.clone() : source;
        result.masked_fill_(counts.gt(0), 0);
    }
    const bool were_in_range = scatter_into(call, covered, *dimension, *dimension + 1,
                                            {as_lists(index, *dimension, *dimension + 1),
                                             as_lists(source, *dimension, *dimension + 1)});
    if (!checks_first && !were_in_range) {
        check_range(index, 0, self.size(*dimension));
    }
    if (averages) {
        result.div_(counts.add(includes_self ? 1 : 0)
                        .clamp_min_(1)
                        .to(at::toOpMathType(self.scalar_type())));
    }
    return {result};
}

/// index_put's indices: one for each dimension that is indexed, with masks turned into positions.
class AdvancedIndex {
public:
    explicit AdvancedIndex(Arguments arguments) : self_(arguments[0].toTensor()) {
        const auto items = arguments[1].toListRef();
        if (is_at_most_one_mask(items)) {
            return;  // A lone mask cannot repeat, and finding its positions would wait for the GPU.
        }
        std::int64_t dimension = 0;
        for (const c10::IValue& item : items) {
            const at::Tensor index = optional_tensor(item);
            if (!index.defined()) {
                ++dimension;
            } else if (is_index(index) && dimension < self_.dim()) {
                add(dimension++, index);
            } else if (is_mask_for(index, dimension)) {
                for (const at::Tensor& positions : index.nonzero().unbind(1)) {
                    add(dimension++, positions);
                }
            } else {
                return;
            }
        }
        can_repeat_ = dimension <= self_.dim();
    }

    /// False for a single mask, and for indices that PyTorch will refuse.
    [[nodiscard]] bool can_repeat() const { return can_repeat_; }

    void check_ranges() const {
        for (std::size_t at = 0; at < indices_.size(); ++at) {
            const std::int64_t size = self_.size(dimensions_[at]);
            check_range(indices_[at], -size, size);
        }
    }

    /// Combines the indices into one list of 1 × entries × 1, which counts the cells of the indexed
    /// dimensions in row-major order.
    [[nodiscard]] at::Tensor flattened() const {
        at::Tensor flat;
        for (std::size_t at = 0; at < indices_.size(); ++at) {
            const std::int64_t size = self_.size(dimensions_[at]);
            const at::Tensor index = indices_[at].add(indices_[at].lt(0), size);
            flat = flat.defined() ? index.add(flat, size) : index;
        }
        return flat.reshape({1, flat.numel(), 1});
    }

    /// The indexed dimensions stay where they are if they are neighbours, and go first otherwise.
    [[nodiscard]] std::int64_t first() const {
        return dimensions_.back() - dimensions_.front() < std::ssize(dimensions_)
                   ? dimensions_.front()
                   : 0;
    }
    [[nodiscard]] std::int64_t end() const { return first() + std::ssize(dimensions_); }

    /// Moves the indexed dimensions to [first, end).
    [[nodiscard]] at::Tensor arranged(const at::Tensor& tensor) const {
        Sizes places(dimensions_.size());
        std::iota(places.begin(), places.end(), first());
        return tensor.movedim(dimensions_, places);
    }

    [[nodiscard]] Sizes shape_of_values() const {
        Sizes sizes = arranged(self_).sizes().vec();
        sizes.insert(sizes.erase(sizes.begin() + first(), sizes.begin() + end()), shape_.begin(),
                     shape_.end());
        return sizes;
    }

    [[nodiscard]] std::int64_t rank() const { return std::ssize(shape_); }

private:
    [[nodiscard]] bool is_mask_for(const at::Tensor& mask, std::int64_t dimension) const {
        return (mask.scalar_type() == at::kBool || mask.scalar_type() == at::kByte) &&
               mask.dim() > 0 && dimension + mask.dim() <= self_.dim() &&
               mask.sizes() == self_.sizes().slice(dimension, mask.dim());
    }

    void add(std::int64_t dimension, const at::Tensor& index) {
        dimensions_.push_back(dimension);
        indices_.push_back(index.to(self_.device(), at::kLong, /*non_blocking=*/index.is_cpu()));
        shape_ = at::infer_size(shape_, index.sizes());
    }

    at::Tensor self_;
    Sizes dimensions_;
    std::vector<at::Tensor> indices_;
    Sizes shape_;
    bool can_repeat_ = false;
};

}  // namespace

bool is_at_most_one_mask(c10::ArrayRef<c10::IValue> indices) {
    int masks = 0;
    for (const c10::IValue& item : indices) {
        if (const at::Tensor index = optional_tensor(item);
            index.defined() && (is_index(index) || ++masks > 1)) {
            return false;
        }
    }
    return true;
}

Results index_add(KernelCall& call) {
    const auto dimension = dimension_to_add_along(call);
    const at::Tensor& index = call.tensor(2);
    const at::Tensor& source = call.tensor(3);
    const c10::Scalar alpha = call.arguments[4].toScalar();
    if (!dimension || index.dim() > 1 || alpha.isComplex()) {
        return {};
    }
    Sizes expected = call.tensor(0).sizes().vec();
    const std::int64_t size = std::exchange(expected[*dimension], index.numel());
    if (source.sizes() != expected) {
        return {};
    }
    if (source.numel() > 0) {
        check_range(index, 0, size);
    }
    // CUDA walks up to 16 indices in order, except where it hands the call to scatter_add.
    call.emulate_only_if(index.numel() > 16 || (*dimension == 0 && alpha.equal(1)));
    const at::Tensor result = destination(call, at::MemoryFormat::Contiguous);
    scatter_into(call, result, *dimension, *dimension + 1,
                 {.index = index.reshape({1, index.numel(), 1}),
                  .values = as_lists(source, *dimension, *dimension + 1),
                  .weight = alpha.toDouble()});
    return {result};
}

Results scatter_add(KernelCall& call) {
    return add_along_dimension(call, /*includes_self=*/true, /*averages=*/false);
}

Results scatter_reduce(KernelCall& call) {
    // The largest and the smallest are exact in any order. A product has no kernel here.
    const std::string& reduction = call.arguments[4].toStringRef();
    return reduction == "sum" || reduction == "mean"
               ? add_along_dimension(call, call.arguments[5].toBool(), reduction == "mean")
               : Results();
}

Results index_put(KernelCall& call) {
    const at::Tensor& self = call.tensor(0);
    const at::Tensor& values = call.tensor(2);
    const bool accumulates = call.arguments[3].toBool();
    const bool order_matters = accumulates ? floating_type_of(self.scalar_type()).has_value()
                                           : values.numel() != 1 && !self.is_complex();
    if (!order_matters || !can_write(call) || values.scalar_type() != self.scalar_type() ||
        (values.device() != self.device() && values.dim() > 0)) {
        return {};
    }
    const AdvancedIndex index(call.arguments);
    if (!index.can_repeat() || !at::is_expandable_to(values.sizes(), index.shape_of_values())) {
        return {};
    }
    // A scalar on the CPU is passed as a kernel's argument, since copying it would wait for the
    // GPU.
    const at::Tensor on_device =
        values.device() == self.device() ? values : self.new_full({}, values.item());
    const at::Tensor expanded = on_device.expand(index.shape_of_values());
    if (expanded.numel() > 0) {
        index.check_ranges();
    }
    call.emulate_only_if(!accumulates);  // CUDA sorts before it accumulates.
    const at::Tensor result = destination(call, at::MemoryFormat::Preserve);
    scatter_into(call, index.arranged(result), index.first(), index.end(),
                 {index.flattened(),
                  as_lists(expanded, index.first(), index.first() + index.rank()), !accumulates});
    return {result};
}

at::Tensor contested_by_index_put(Arguments arguments) {
    const at::Tensor& self = arguments[0].toTensor();
    if (arguments[3].toBool() || arguments[2].toTensor().numel() == 1 || self.numel() == 0) {
        return {};
    }
    const AdvancedIndex index(arguments);
    if (!index.can_repeat()) {
        return {};
    }
    const std::int64_t indexed = c10::multiply_integers(
        index.arranged(self).sizes().slice(index.first(), index.end() - index.first()));
    return count_repeated(index.flattened()).mul(self.numel() / indexed);
}

at::Tensor writers_of_index_put(Arguments arguments) {
    const at::Tensor& self = arguments[0].toTensor();
    const at::Tensor counts = self.new_zeros(self.sizes(), at::kInt);
    return counts.index_put_(arguments[1].to<c10::List<std::optional<at::Tensor>>>(),
                             counts.new_ones({}), /*accumulate=*/true);
}

}  // namespace twinrun::probe
