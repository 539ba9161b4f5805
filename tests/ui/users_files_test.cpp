// Tests that the window's runs leave the user's files and secrets alone.

#include <QDialog>
#include <QMessageBox>
#include <QTextBrowser>

#include "tests/ui/window_driver.h"

namespace twinrun::test {
namespace {

class UsersFiles : public WindowDriver {};

TEST_F(UsersFiles, AScriptsFilesStayAndItsSecretIsAskedForWhenItRunsAgain) {
    create_directory(folder / "project");
    write_file(folder / "project/model.txt", "finished");
    write_file(folder / "project/train.py", R"(import sys, torch
assert sys.argv[2] == "made up".replace(" ", "'")
open("model.txt", "w").write("stub")
torch.nn.Linear(2, 2)(torch.ones(2))
)");
    click("card It does not repeat");
    type_into("command", "'" TWINRUN_PYTHON "' train.py --token \"made'up\"");
    type_into("folder", ui::from_path(folder / "project"));
    choose("tensors", "none");
    click("run_button");
    wait_until_idle();
    EXPECT_THAT(find<QTextBrowser>("findings")->toPlainText().toStdString(),
                testing::HasSubstr("What run B wrote is in"));
    const std::vector<std::string> saved = sessions.names();
    ASSERT_EQ(saved.size(), 2);
    EXPECT_EQ(read_file(sessions / saved[0] / "a/model.txt"), "stub");
    EXPECT_EQ(read_file(sessions / saved[1]).find("made'up"), std::string::npos);

    click("fix_button");
    auto* const field = find<QDialog>("secrets")->findChild<QLineEdit*>();
    QTest::keyClicks(field, "made'up");
    QTest::keyClick(field, Qt::Key_Enter);
    wait_until_idle();
    EXPECT_THAT(text_of("headline"), testing::StartsWith("Fixed with torch.manual_seed"));
    EXPECT_EQ(read_file(folder / "project/model.txt"), "finished");

    press(Qt::Key_N, Qt::ControlModifier);
    click("delete_all");
    click("agree");
    EXPECT_THAT(sessions.names(), testing::ElementsAre());
}

}  // namespace
}  // namespace twinrun::test
