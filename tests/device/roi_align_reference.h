#pragma once

namespace twinrun::test {

/// Defines torchvision's op once, with a plain loop as its kernel, since these programs do not load
/// torchvision. The script tests compare with the real one.
void define_roi_align_backward();

}  // namespace twinrun::test
