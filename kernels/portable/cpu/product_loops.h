#pragma once

#include "kernels/portable/product.h"

namespace twinrun::kernels::portable {

/// For float and double. No index may be empty.
template <class T>
void multiply_on_cpu(const Executor& executor, const Product& product);

}  // namespace twinrun::kernels::portable
