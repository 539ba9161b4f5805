#pragma once

#include <ATen/core/Tensor.h>

#include "core/experiments/scenes.h"

namespace twinrun {

struct Batch {
    at::Tensor images;
    at::Tensor targets;  ///< One-hot, for each pixel.
};

struct BatchMaker {
    SceneMaker scenes;
    c10::Device device;

    /// Cuts `count` squares out of the next scene, at places that PyTorch's generator draws.
    Batch random_crops(std::int64_t count, std::int64_t size);
};

/// `targets` holds the probability of each class along dimension 1. PyTorch's own cross entropy is
/// not used, because its spatial nll_loss also races on CUDA and would be a second origin.
at::Tensor cross_entropy(const at::Tensor& logits, const at::Tensor& targets);

}  // namespace twinrun
