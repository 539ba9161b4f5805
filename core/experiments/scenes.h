#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "core/experiments/idx_file.h"

namespace twinrun {

/// A picture of a few objects on a noisy background, and the class of each pixel.
struct Scene {
    static constexpr int size = 96;
    static constexpr int channels = 3;
    static constexpr int classes = 4;  ///< The background is class 0.

    std::vector<float> image = std::vector<float>(std::size_t{channels} * size * size);
    std::vector<std::int64_t> labels = std::vector<std::int64_t>(std::size_t{size} * size);
};

/// Draws scenes of the images in a folder, or of coloured discs, squares and triangles if the path
/// is empty.
class SceneMaker {
public:
    SceneMaker(std::uint64_t seed, const std::filesystem::path& image_folder);

    Scene next();

private:
    void add_shape(Scene& scene);
    void add_image(Scene& scene, const LabelledImages& set);

    // The standard distributions are avoided, as their results differ between C++ libraries.
    int random_below(std::int64_t limit) { return static_cast<int>(random_() % limit); }
    float noise() { return static_cast<float>(random_below(1024)) / 1024 - 0.5F; }

    std::mt19937_64 random_;
    std::optional<LabelledImages> images_;
};

}  // namespace twinrun
