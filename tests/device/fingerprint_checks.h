#pragma once

#include <c10/core/Device.h>

namespace twinrun::test {

/// In every type and layout, the device gives the CPU's hashes and nearly its sketches. A hash that
/// is kept does not survive a write that no op made.
void check_fingerprints(c10::Device device);

/// Of more than 2^32 elements, most of which share their memory.
void check_huge_fingerprint(c10::Device device);

}  // namespace twinrun::test
