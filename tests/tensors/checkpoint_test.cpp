#include "core/tensors/checkpoints/checkpoint.h"

#include <zip.h>

#include <cmath>
#include <random>

#include "core/base/collect.h"
#include "core/tensors/checkpoints/tensor_records.h"
#include "tests/logs/log_fixture.h"

namespace twinrun::test {
namespace {

using Members = std::vector<std::pair<std::string, std::string>>;

std::string npy(const std::string& type, const std::string& shape, const std::string& values,
                bool fortran = false) {
    const std::string header = "{'descr': " + type +
                               ", 'fortran_order': " + (fortran ? "True" : "False") +
                               ", 'shape': " + shape + ", }  \n";
    return std::string("\x93NUMPY\x01\0", 8) + bytes_of(static_cast<std::uint16_t>(header.size())) +
           header + values;
}

std::string safetensors(const std::string& header, const std::string& values) {
    return bytes_of<std::uint64_t>(header.size()) + header + values;
}

std::string one_tensor(const std::string& type, const std::string& shape,
                       const std::string& values) {
    return safetensors(R"({"array": {"dtype": ")" + type + R"(", "shape": )" + shape +
                           R"(, "data_offsets": [0, )" + std::to_string(values.size()) + "]}}",
                       values);
}

Step read_checkpoint(const std::filesystem::path& path) {
    Step step;
    for (const StoredTensor& stored : list_checkpoint(path)) {
        step.layers.push_back(to_layer(stored, {}));
        step.layers.back().tensor = read_in_full(stored);
    }
    return step;
}

/// The pickle of a float32 tensor in the storage "0". Its view is given as pickled arguments.
std::string pickled_tensor(const std::string& offset_shape_strides) {
    return "\x80\x02"
           "ctorch._utils\n_rebuild_tensor_v2\n((U\x07storagectorch\nFloatStorage\nU\x01"
           "0U\x03"
           "cpuK\x02tQ" +
           offset_shape_strides + "\x89NtR.";
}

class Checkpoint : public LogFixture {
protected:
    Step load(const std::string& content) {
        const std::filesystem::path path = write("model.bin", content);
        EXPECT_TRUE(is_checkpoint(path));
        return read_checkpoint(path);
    }

    LayerRecord load_one(const std::string& content) { return load(content).layers.at(0); }

    void expect_refused(const std::string& content, const std::string& words) {
        EXPECT_THAT([&] { load(content); }, fails_with(words));
    }

    std::string zipped(const Members& members) {
        const std::filesystem::path path = folder / "archive.zip";
        zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
        for (const auto& [name, content] : members) {
            zip_file_add(archive, name.c_str(),
                         zip_source_buffer(archive, content.data(), content.size(), 0), 0);
        }
        EXPECT_EQ(zip_close(archive), 0);
        return read_file(path);
    }
};

TEST_F(Checkpoint, HasAParameterForEachTensorInNaturalOrder) {
    const Step step = load(safetensors(
        R"({"__metadata__": {"format": "pt"}, "layer10": {"dtype": "F16", "shape": [], "data_offsets": [16, 18]},
            "layer2": {"dtype": "F32", "shape": [2, 2], "data_offsets": [0, 16]}})",
        bytes_of(3.0F) + bytes_of(-4.0F) + bytes_of(NAN) + bytes_of(INFINITY) +
            bytes_of<std::uint16_t>(0xc100)));
    ASSERT_EQ(step.layers.size(), 2);
    const LayerRecord& first = step.layers[0];
    EXPECT_EQ(first.key, (LayerKey{LayerName(Symbol("layer2")), Role::parameter}));
    EXPECT_EQ(first.operand.layout.text(), "float32[2,2]");
    EXPECT_EQ(std::tuple(first.summary.norm, first.summary.nan_count, first.summary.infinity_count),
              std::tuple(5, 1, 1));
    EXPECT_EQ(step.layers[1].summary.norm, 2.5);
}

TEST_F(Checkpoint, HashesEqualValuesAlikeInEveryContainerAndOrder) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        std::mt19937 random(seed);
        const std::array sizes{1 + random() % 4, 1 + random() % 4, 1 + random() % 4};
        const std::size_t count = sizes[0] * sizes[1] * sizes[2];
        std::string plain;
        std::string fortran_big(4 * count, '\0');
        for (std::size_t index = 0; index < count; ++index) {
            std::string element = bytes_of(static_cast<std::uint32_t>(random()));
            plain += element;
            std::ranges::reverse(element);
            const std::size_t place =
                index / sizes[2] / sizes[1] +
                sizes[0] * (index / sizes[2] % sizes[1] + sizes[1] * (index % sizes[2]));
            fortran_big.replace(4 * place, 4, element);
        }
        const std::string shape = std::to_string(sizes[0]) + "," + std::to_string(sizes[1]) + "," +
                                  std::to_string(sizes[2]);
        const LayerRecord expected = load_one(one_tensor("F32", "[" + shape + "]", plain));
        const std::string array = npy("'>f4'", "(" + shape + ")", fortran_big, true);
        for (const std::string& file :
             {npy("'<f4'", "(" + shape + ")", plain), array, zipped({{"array.npy", array}})}) {
            const LayerRecord layer = load_one(file);
            EXPECT_EQ(layer.key, expected.key);
            EXPECT_EQ(layer.operand, expected.operand);
            EXPECT_EQ(*layer.tensor, *expected.tensor);
        }
    }
}

TEST_F(Checkpoint, ComparesTypesThatItLacksByTheirBits) {
    const Members types{{"'<u2'", "uint16[4]"}, {"'<u4'", "uint32[2]"},
                        {"'<u8'", "uint64[1]"}, {"'<c8'", "complex64[1]"},
                        {"'<U2'", "str2[1]"},   {"'<M8[ns]'", "datetime_ns[1]"}};
    for (const auto& [type, layout] : types) {
        const std::string shape{'(', layout[layout.size() - 2], ',', ')'};
        const LayerRecord layer = load_one(npy(type, shape, "abcdefgh"));
        EXPECT_EQ(layer.operand.layout.text(), layout);
        EXPECT_NE(layer.operand.hash, load_one(npy(type, shape, "abcdefgi")).operand.hash);
    }
    EXPECT_EQ(load_one(npy("'<u2'", "(1,)", "\xff\xff")).summary.norm, 65535);
    EXPECT_EQ(load_one(npy("[('x', '<f4'), ('y', '<i4')]", "(1,)", "abcdefgh")).tensor, nullptr);
    EXPECT_NE(load_one(one_tensor("F8_E4M3", "[2]", "ab")).operand.hash,
              load_one(one_tensor("F8_E5M2", "[2]", "ab")).operand.hash);
}

TEST_F(Checkpoint, ReadsTheHeadersOfOldAndNestedArrays) {
    EXPECT_EQ(load_one(npy("\"<i2\"", "(1L, 2L)", "abcd")).operand.layout.text(), "int16[1,2]");
    EXPECT_EQ(load_one(npy("'<i2'", "()", "ab")).operand.layout.text(), "int16[]");
    EXPECT_EQ(load_one(npy("[('é', [('b', '<i2', (2,))])]", "(1,)", "abcd")).dtype, DType::other);
    expect_refused(npy("'<i2'", "(-1,)", "ab"), "header is damaged");
}

TEST_F(Checkpoint, ListsWhatAPickleWouldCallAndCallsNothing) {
    const std::string command = "touch " + (folder / "ran").string();
    const auto call_of = [](const std::string& words) {
        return "\x80\x02"
               "cos\nsystem\nT" +
               bytes_of(static_cast<std::uint32_t>(words.size())) + words + "\x85R.";
    };
    EXPECT_THAT(load(call_of(command)).layers, testing::SizeIs(2));
    EXPECT_NE(load(call_of(command)).layers.back().operand.hash,
              load(call_of("true")).layers.back().operand.hash);
    EXPECT_FALSE(exists(folder / "ran"));
    EXPECT_NE(load_one(npy("'|O'", "(1,)", "\x80\x02}.")).operand.hash,
              load_one(npy("'|O'", "(1,)", "\x80\x02].")).operand.hash);
}

TEST_F(Checkpoint, ReadsTheStoragesOfABigEndianMachine) {
    const std::string pickle = pickled_tensor("K\x01K\x01\x85K\x01\x85");
    const auto values_with = [&](const char* order, const char* storage) {
        return *load_one(
                    zipped({{"m/data.pkl", pickle}, {"m/byteorder", order}, {"m/data/0", storage}}))
                    .tensor;
    };
    EXPECT_EQ(values_with("big", "abcdefgh"), values_with("little", "....hgfe"));
}

TEST_F(Checkpoint, RefusesTensorsThatItsStoragesDoNotHold) {
    const auto with_view = [&](const std::string& view) {
        return zipped({{"m/data.pkl", pickled_tensor(view)}, {"m/data/0", "abcdefgh"}});
    };
    expect_refused(with_view("K\x01K\x02\x85K\x01\x85"), "reaches beyond its values");
    const std::string zero = std::string("K") + '\0';
    expect_refused(with_view(zero + "J\xff\xff\xff\x7f\x85" + zero + "\x85"), "far more values");
    expect_refused(zipped({{"m/data.pkl", pickled_tensor("K\x01))")}}),
                   "values of a tensor are missing");
}

TEST_F(Checkpoint, RefusesPicklesBeyondItsLimits) {
    const std::string start = "\x80\x02";
    EXPECT_EQ(load(start + "N" + std::string(200, '\x85') + ".").layers.size(), 1);
    expect_refused(start + "N" + std::string(201, '\x85') + ".", "200 levels of nesting");
    expect_refused(start + std::string(4'000'001, 'N') + ".", "4000000 Python objects");
    std::string doubling = start + "N";
    for (int level = 0; level < 60; ++level) {
        doubling += "q\x01h\x01\x86";  // A pair of what is on the stack.
    }
    expect_refused(doubling + ".", "200000 tensors and values");
    std::string long_keys = start;
    for (int level = 0; level < 5; ++level) {
        long_keys += "}T" + bytes_of<std::uint32_t>(1000) + std::string(1000, 'k');
    }
    expect_refused(long_keys + "Nsssss.", "4096 bytes in a name");
    expect_refused(start + "\x8e" + bytes_of(std::uint64_t{1} << 60) + ".", "cut off");
}

TEST_F(Checkpoint, KeepsKeysApartThatGiveOneName) {
    // {1: None, "1": True} and a list that holds itself.
    const auto names = [&](const std::string& pickle) {
        return collect(load("\x80\x02" + pickle).layers,
                       [](const LayerRecord& layer) { return layer.key.name.text(); });
    };
    EXPECT_THAT(names("}(K\x01NU\x01"
                      "1\x88u."),
                testing::ElementsAre("1", "1 (2)"));
    EXPECT_THAT(names("]q\x01(Nh\x01"
                      "e."),
                testing::ElementsAre("0", "1"));
}

TEST_F(Checkpoint, ReadsNoFileThatHoldsSeveralAsIfItHeldOne) {
    const std::string archive = zipped({{"m/data.pkl", "\x80\x02N."}});
    expect_refused(archive + archive, "more than one zip archive");
    expect_refused(archive + "more", "more than one zip archive");
    EXPECT_EQ(load("\x80\x02N.\x80\x02N.").layers.size(), 2);
}

TEST_F(Checkpoint, CutAtAnyByteIsRefused) {
    const std::string array = npy("'<i2'", "(2,)", "abcd");
    for (const std::string& whole :
         {array, zipped({{"a.npy", array}}), one_tensor("I16", "[2]", "abcd"),
          std::string("\x80\x02}(U\x01wG12345678u.")}) {
        for (std::size_t size = 0; size < whole.size(); ++size) {
            const auto path = write("cut.npy", whole.substr(0, size));
            EXPECT_THAT([&] { read_checkpoint(path); }, fails_with("cut.npy")) << size;
        }
    }
}

TEST_F(Checkpoint, ChecksDeclaredSizesBeforeItAllocates) {
    expect_refused(npy("'<f8'", "(4000000000, 4000000000)", "abcd"), "shape does not fit");
    expect_refused(one_tensor("F32", "[1000000000000]", "abcd"), "does not fit its bytes");
    expect_refused(safetensors(R"({"a": {"dtype": "U8", "shape": [2], "data_offsets": [0, 2]},
                                   "b": {"dtype": "U8", "shape": [2], "data_offsets": [1, 3]}})",
                               "abc"),
                   "overlaps");
    std::string bomb = zipped({{"a.npy", npy("'|u1'", "(2000000000,)", std::string(500, 'a'))}});
    bomb.replace(bomb.find("PK\x01\x02") + 24, 4, bytes_of<std::uint32_t>(2'000'000'100));
    expect_refused(bomb, "claims more values");
}

TEST_F(Checkpoint, IsNoLog) {
    EXPECT_FALSE(is_checkpoint(write("a.log", "step 1: {'loss': 0.5}\n")));
    EXPECT_FALSE(is_checkpoint(write("events", scalar_record(1, "loss", 1))));
    EXPECT_FALSE(is_checkpoint(folder.path()));
}

}  // namespace
}  // namespace twinrun::test
