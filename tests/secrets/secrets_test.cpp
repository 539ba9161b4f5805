#include "core/secrets/secrets.h"

#include "core/base/text.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// The masks' numbers depend on what other tests have masked.
std::string with_plain_masks(const std::string& text) {
    SecretValues plain;
    for (const std::string& mask : masks_in(text)) {
        plain[mask] = "#";
    }
    return unmask({text}, plain).front();
}

TEST(Secrets, AreFoundByTheirNamesAndShapes) {
    // The token shapes are put together here, so that no scanner takes this file for a leak.
    const std::string letters = "MadeUp0123456789MadeUp0123456789";
    const std::vector<std::pair<std::string, std::string>> cases{
        {R"(password = "open sesame")", R"(password = "#")"},
        {R"(db_password: str = 'swordfish')", R"(db_password: str = '#')"},
        {R"({"api_key": "abc", "lr": 1})", R"({"api_key": "#", "lr": 1})"},
        {R"(os.environ["WANDB_API_KEY"] = "abcdef")", R"(os.environ["WANDB_API_KEY"] = "#")"},
        {R"(os.getenv("MY_TOKEN", "fallback"))", R"(os.getenv("MY_TOKEN", "#"))"},
        {R"(add_argument("--secret", type=str, default="xyz"))",
         R"(add_argument("--secret", type=str, default="#"))"},
        {R"(wandb.login(key="0a1b2c3d4e5f60718293"))", R"(wandb.login(key="#"))"},
        {R"(login(token="MADE-up-one"))", R"(login(token="#"))"},
        {R"(secret = "cut off at the end of the li)", R"(secret = "#)"},
        {"Namespace(hf_token='plain', seed=1)", "Namespace(hf_token='#', seed=1)"},
        {"clientSecret: tulip", "clientSecret: #"},
        {"export MY_TOKEN=daisy; python a.py --token rose -v",
         "export MY_TOKEN=#; python a.py --token # -v"},
        {"redis://:p@ss@host:6379/0", "redis://:#@host:6379/0"},
        {"https://host/file?sig=MADEUPsig99&x=1", "https://host/file?sig=#&x=1"},
        {"Authorization: Bearer a1B2c3D4e5", "Authorization: Bearer #"},
        {"got hf_" + letters + ".", "got #."},
        {"\xff sk-proj-" + letters + " ghp_" + letters, "\xff # #"},
        {"eyJ" + letters + ".eyJ" + letters + ".x", "#"}};
    for (const auto& [text, expected] : cases) {
        const std::string masked = mask_secrets(text);
        EXPECT_EQ(with_plain_masks(masked), expected);
        EXPECT_EQ(mask_secrets(masked), masked);
    }
}

TEST(Secrets, OrdinaryTrainingCodeAndOutputStayAsTheyAre) {
    for (const char* const text :
         {R"(tokenizer.pad_token = "[PAD]"; eos_token="end of text")",
          R"(for key, value in sorted(items, key=lambda pair: pair[0]):)",
          R"(state[key] = other[key]; key = "layers.0.self_attn.q_proj.weight")",
          R"(query, key, value = self.qkv(x).chunk(3); key_padding_mask=None)",
          R"(login(token=args.token, password=os.environ["PASSWORD"]))",
          R"(api_key = getpass("Key: "); use_auth_token=True; password: str)",
          R"(if token == "Paris" or monitor_key == "val_top1":)",
          R"(from huggingface_hub import hf_hub_download as hf_tokenizer)",
          R"(url = f"postgres://{user}:{password}@localhost:5432/db")",
          "step 10 tokens/s: 123456.7 loss_per_token=0.123456 next_token: 50256 token: 50256",
          "--max_new_tokens 128 --tokenizer gpt2 --text_key content --pad_token pad",
          "forward pass: 12 ms, sigma=0.5, task-specific-fine-tuning, HF_TOKEN=$HF_TOKEN"}) {
        EXPECT_EQ(mask_secrets(text), text);
    }
}

TEST(Secrets, ACommandsSecretIsMaskedWhereverItAppearsAndCanBeGivenAgain) {
    const std::vector<std::string> command{
        "env",     "KEY=two words",    "python",   "--token",
        "lantern", "--use_auth_token", "--seed=1", "+db.password=lantern"};
    const auto masked = mask_secrets_in_command(command);
    EXPECT_EQ(with_plain_masks(join(masked, " ")),
              "env KEY=# python --token # --use_auth_token --seed=1 +db.password=#");
    EXPECT_THAT(mask_secrets("logging in with lantern"), Not(HasSubstr("lantern")));

    const auto masks = masks_in(join(masked, " "));
    ASSERT_EQ(masks.size(), 2);
    EXPECT_EQ(unmask(masked, {{masks[0], "two words"}, {masks[1], "lantern"}}), command);
    EXPECT_THAT([&] { unmask(masked, {}); }, fails_with("in place of a secret"));
}

TEST(Secrets, AFileThatHoldsOneIsNoSecret) {
    EXPECT_THAT(
        mask_secrets_in_command({"--password-file", "pw.txt", "--credentials=/etc/key.json"}),
        ElementsAre("--password-file", "pw.txt", "--credentials=/etc/key.json"));
}

TEST(Secrets, AHugeLineIsMaskedToItsEnd) {
    std::string line;
    while (line.size() < 1 << 20) {
        line += "token key=pass: ";
    }
    EXPECT_THAT(mask_secrets(line + " api_key='last'"), Not(HasSubstr("last")));
}

TEST(HomeFolders, BecomeATilde) {
    EXPECT_EQ(
        without_home("/home/ada/train.py:3 --data=/mnt/home/ada.l/x '/Users/grace' /root:/root."),
        "~/train.py:3 --data=~/x '~' ~:~.");
    EXPECT_EQ(without_home("data/home/x /rooted /srv/root/x"), "data/home/x /rooted /srv/root/x");
}

}  // namespace
}  // namespace twinrun::test
