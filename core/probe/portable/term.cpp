#include "core/probe/portable/term.h"

#include "core/probe/portable/call.h"
#include "core/probe/read/tensor_types.h"

namespace twinrun::probe::portable {
namespace {

Term::Node leaf_of(const at::Tensor& tensor) {
    require(tensor.defined() && dtype_of(tensor.scalar_type()) != DType::other && !tensor.is_neg());
    if (tensor.dim() > 0 || !tensor.is_cpu()) {
        return {.opcode = Opcode::load, .tensor = tensor};
    }
    return {.constant = kernels::visit_element(
                element_type_of(tensor.scalar_type()), [&]<class T>(T /*element*/) {
                    return static_cast<double>(
                        kernels::widen(*static_cast<const T*>(tensor.const_data_ptr())));
                })};
}

}  // namespace

Term::Term(double constant) : node_(std::make_shared<Node>(Node{.constant = constant})) {}

Term::Term(const at::Tensor& tensor) : node_(std::make_shared<Node>(leaf_of(tensor))) {}

Term Term::of(const c10::IValue& argument) {
    require(argument.isTensor() || (argument.isScalar() && !argument.isComplexDouble()));
    return argument.isTensor() ? Term(argument.toTensor()) : Term(argument.toScalar().toDouble());
}

Term::Term(Opcode opcode, std::initializer_list<Term> inputs) {
    Node node{opcode};
    std::ranges::transform(inputs, node.inputs.begin(), &Term::node_);
    node_ = std::make_shared<Node>(std::move(node));
}

}  // namespace twinrun::probe::portable
