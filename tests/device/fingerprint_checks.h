#pragma once

#include <c10/core/Device.h>

namespace twinrun::test {

/// Checks that the device gives the CPU's hashes, and nearly its sketches, in every type and
/// layout, and that a cached hash is not reused after a write that no op made.
void check_fingerprints(c10::Device device);

/// Checks the hash of an expanded tensor of more than 2^32 elements.
void check_huge_fingerprint(c10::Device device);

}  // namespace twinrun::test
