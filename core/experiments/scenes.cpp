#include "core/experiments/scenes.h"

#include <array>
#include <cstdlib>

namespace twinrun {
namespace {

using Colour = std::array<float, Scene::channels>;

void paint(Scene& scene, int x, int y, const Colour& colour, int label) {
    if (x < 0 || x >= Scene::size || y < 0 || y >= Scene::size) {
        return;
    }
    const int pixel = y * Scene::size + x;
    for (int channel = 0; channel < Scene::channels; ++channel) {
        scene.image[channel * Scene::size * Scene::size + pixel] = colour[channel];
    }
    scene.labels[pixel] = label;
}

/// Shape 0 is a disc, 1 a square and 2 a triangle. `x` and `y` count from its centre.
bool is_inside(int shape, int x, int y, int radius) {
    if (shape == 0) {
        return x * x + y * y <= radius * radius;
    }
    return shape == 1 || 2 * std::abs(x) <= y + radius;
}

/// Merges Fashion-MNIST's ten labels into three classes: tops, trousers and dresses, and shoes and
/// bags.
int class_of(std::uint8_t label) {
    static constexpr std::array classes{1, 2, 1, 2, 1, 3, 1, 3, 3, 3};
    return classes[label % classes.size()];
}

}  // namespace

SceneMaker::SceneMaker(std::uint64_t seed, const std::filesystem::path& image_folder)
    : random_(seed) {
    if (!image_folder.empty()) {
        images_ = read_labelled_images(image_folder);
    }
}

Scene SceneMaker::next() {
    Scene scene;
    for (int object = 0; object < 14; ++object) {
        if (images_) {
            add_image(scene, *images_);
        } else {
            add_shape(scene);
        }
    }
    for (float& value : scene.image) {
        value += 0.4F * noise();
    }
    return scene;
}

void SceneMaker::add_shape(Scene& scene) {
    const int shape = random_below(Scene::classes - 1);
    const int radius = 8 + random_below(9);
    const int centre_x = random_below(Scene::size);
    const int centre_y = random_below(Scene::size);
    Colour colour{};
    for (int channel = 0; channel < Scene::channels; ++channel) {
        colour[channel] = (channel == shape ? 0.8F : 0.3F) + 0.4F * noise();
    }
    for (int y = -radius; y <= radius; ++y) {
        for (int x = -radius; x <= radius; ++x) {
            if (is_inside(shape, x, y, radius)) {
                paint(scene, centre_x + x, centre_y + y, colour, shape + 1);
            }
        }
    }
}

void SceneMaker::add_image(Scene& scene, const LabelledImages& set) {
    constexpr int side = 28;
    constexpr std::uint8_t darkest_object = 24;
    const std::int64_t height = set.images.shape[1];
    const std::int64_t width = set.images.shape[2];
    const int index = random_below(set.images.shape[0]);
    const int left = random_below(Scene::size - side);
    const int top = random_below(Scene::size - side);
    for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x) {
            const std::uint8_t grey =
                set.images.values[(index * height + y * height / side) * width + x * width / side];
            if (grey >= darkest_object) {
                const float value = static_cast<float>(grey) / 255;
                paint(scene, left + x, top + y, {value, value, value},
                      class_of(set.labels.values[index]));
            }
        }
    }
}

}  // namespace twinrun
