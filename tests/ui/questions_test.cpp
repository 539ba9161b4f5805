// Tests the questions that the window asks of a user's own command, and the evidence that it shows.

#include <QDesktopServices>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QSignalSpy>
#include <QTableView>
#include <QTextBrowser>
#include <QTextTable>
#include <QToolTip>

#include "tests/ui/window_driver.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Questions : public WindowDriver {
protected:
    void ask_about_train_py(const QString& question) {
        click("card " + question);
        type_into("command", "'" TWINRUN_PYTHON "' train.py");
        type_into("folder", ui::from_path(folder.path()));
    }

    /// Clicks the first link in the findings that has this text.
    void follow(const QString& text) {
        auto* const findings = find<QTextBrowser>("findings");
        emit findings->anchorClicked(
            QUrl(findings->document()->find(text).charFormat().anchorHref()));
        QApplication::processEvents();
        wait_until_idle();
    }
};

TEST_F(Questions, ANewQuestionClosesTheLastAnswerAndGoingBackOpensItAgain) {
    open_twins(trained(2), trained(2));
    press(Qt::Key_N, Qt::ControlModifier);
    click("card It went NaN");
    EXPECT_EQ(text_of("headline"), "Nothing has run yet.");
    press(Qt::Key_Left, Qt::AltModifier);
    EXPECT_THAT(text_of("headline"), StartsWith("Identical"));
}

TEST_F(Questions, TheStepOfAnotherOriginLeadsToItsOp) {
    std::array runs{trained(1, 0), trained(1)};
    for (float noise = 0; FakeRun& run : runs) {
        run.load("x", 1);
        run.op("aten::relu", "y", {"x"});
        run.op("aten::sum", "z", {"y"}, noise++);
        run.layer("z", Role::output);
        run.train_step();
    }
    open_twins(runs[0], runs[1]);
    follow("step 1");
    EXPECT_EQ(selected_in("ops", 1), "sum");
}

TEST_F(Questions, MyOwnScriptRunsInItsFolderWithItsOutputShown) {
    write_file(folder / "train.py",
               "import torch\nprint('hello')\n\ntorch.nn.Linear(2, 2)(torch.ones(2))\n");
    click("card It does not repeat");
    EXPECT_TRUE(find<QLineEdit>("command")->hasFocus());
    type_into("command", "'" TWINRUN_PYTHON "' train.py");
    type_into("folder", ui::from_path(folder.path()));
    click("run_button");
    wait_until_idle();
    EXPECT_THAT(text_of("facts"), StartsWith("First differs at train.py:4  ·"));
    EXPECT_THAT(find<QPlainTextEdit>("source")->textCursor().block().text().toStdString(),
                HasSubstr("Linear"));
    EXPECT_THAT(find<QPlainTextEdit>("output")->toPlainText().toStdString(), HasSubstr("B| hello"));
}

TEST_F(Questions, TheCardForAResumeStartsAScriptAgainFromItsCheckpoint) {
    write_file(folder / "train.py", R"(import os, torch
torch.manual_seed(0)
model = torch.nn.Linear(2, 1)
optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
first, weights = torch.load("last.pt") if os.path.exists("last.pt") else (0, model.state_dict())
model.load_state_dict(weights)
for step in range(first, 4):
    optimizer.zero_grad(), model(torch.ones(2)).backward(), optimizer.step()
    torch.save((step + 1, model.state_dict()), "last.pt")
)");
    click("card My resume does not match");
    EXPECT_FALSE(find<QAbstractButton>("in_place")->isEnabled());
    type_into("command", "'" TWINRUN_PYTHON "' train.py");
    type_into("folder", ui::from_path(folder.path()));
    click("run_button");
    wait_until_idle();
    EXPECT_THAT(text_of("headline"), HasSubstr("the optimizer's state was not restored"));
}

TEST_F(Questions, ASecondCommandIsJudgedUpToRoundingAndWeighedAgainstAnotherSeed) {
    write_file(folder / "train.py", R"(import sys, torch
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.GELU(sys.argv[1]))
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for batch in torch.randn(3, 8, 8):
    model(batch).square().mean().backward()
    optimizer.step()
)");
    click("card Two versions disagree");
    type_into("command", "'" TWINRUN_PYTHON "' train.py none");
    type_into("command_b", "'" TWINRUN_PYTHON "' train.py tanh");
    type_into("folder", ui::from_path(folder.path()));
    EXPECT_TRUE(find<QAbstractButton>("allow_rounding")->isChecked());
    click("run_button");
    wait_until_idle();
    EXPECT_THAT(text_of("headline"), StartsWith("Beyond rounding at step 0, in the forward of 1"));
    EXPECT_EQ(selected_in("ops", 1), "gelu");
    const auto has_a_floor = [&] {
        return std::ranges::any_of(
            plot("growth_plot")->axisRect()->graphs(),
            [](const QCPGraph* graph) { return graph->name().contains("floor"); });
    };
    EXPECT_TRUE(has_a_floor());

    click("weigh_button");
    wait_until_idle();
    EXPECT_THAT(text_of("detail"), HasSubstr("It matters far less than another seed does"));
    EXPECT_TRUE(has_a_floor());
}

TEST_F(Questions, TwoScriptsShowTheirSourcesSideBySideAndTheTokenAtWhichTheyPart) {
    const auto write_version = [&](const std::string& name, const std::string& hidden) {
        write_file(folder / name, R"(import torch
torch.manual_seed(0)
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.head = torch.nn.Embedding(9, 8), torch.nn.Linear(8, 9)
    def forward(self, ids):
        return self.head()" + hidden + R"()
print(Model()(torch.tensor([[3, 4, 5]])))
)");
    };
    write_version("old.py", "self.words(ids) * torch.tensor([[1.0], [1.0], [1.0]])");
    write_version("new.py", "self.words(ids) * torch.tensor([[1.0], [1.0], [2.0]])");
    click("card Two versions disagree");
    type_into("command", "'" TWINRUN_PYTHON "' old.py");
    type_into("command_b", "'" TWINRUN_PYTHON "' new.py");
    type_into("folder", ui::from_path(folder.path()));
    click("run_button");
    wait_until_idle();
    EXPECT_EQ(text_of("source_a_title"), "Run A: old.py:8");
    EXPECT_THAT(find<QPlainTextEdit>("source_b")->toPlainText().toStdString(), HasSubstr("[2.0]"));
    const auto* const map = find<QTableView>("token_map");
    EXPECT_TRUE(map->isVisible());
    EXPECT_EQ(map->model()->headerData(2, Qt::Horizontal), "5");
    EXPECT_EQ(map->model()->headerData(1, Qt::Vertical), "head");
    EXPECT_EQ(map->model()->index(1, 2).data(), "◆");
}

TEST_F(Questions, AQuestionAsksOnlyForWhatItNeeds) {
    const auto shown_fields = [&] {
        std::vector<const char*> names{"command", "command_b", "against", "resume", "level"};
        std::erase_if(names, [&](const char* name) { return !find<QWidget>(name)->isVisible(); });
        return std::vector<std::string>(names.begin(), names.end());
    };
    click("card Two machines differ");
    EXPECT_THAT(shown_fields(), testing::ElementsAre("command", "command_b"));
    type_into("command_b", "OMP_NUM_THREADS=1 python train.py");
    EXPECT_FALSE(find<QAbstractButton>("allow_rounding")->isChecked());
    click("more_options");
    EXPECT_EQ(shown_fields().size(), 5U);
}

TEST_F(Questions, AnOpenedScriptFillsTheFormAndRunsOnlyOnceItIsAgreedTo) {
    std::array runs{trained(2), trained(2, 1)};
    for (FakeRun& run : runs) {
        run.info = {.command = {"touch", folder / "ran"},
                    .settings = {{"kernels", &run == runs.data()
                                                 ? "shuffled"
                                                 : "shuffled,aten::index_add=deterministic"}}};
    }
    open_twins(runs[0], runs[1]);
    EXPECT_THAT(find<QLineEdit>("command")->text().toStdString(), StartsWith("touch '"));
    EXPECT_EQ(find<QComboBox>("kernel A")->currentText(), "shuffled (emulated)");
    EXPECT_EQ(find<QComboBox>("kernel A aten::index_add")->currentText(), "as all ops");
    EXPECT_EQ(find<QComboBox>("kernel B aten::index_add")->currentText(), "deterministic");
    click("run_button");
    EXPECT_TRUE(window.is_idle());
    click("agree");
    wait_until_idle();
    EXPECT_THAT(sessions.names(), ElementsAre(testing::EndsWith("-interrupted.files")));
}

TEST_F(Questions, ACrashShowsTheUsersOwnLineAndItsOutputIsKept) {
    write_file(folder / "train.py", R"(import torch
model = torch.nn.Linear(2, 2)
for width in (2, 2, 2, 3):
    print("width", width)
    model(torch.ones(width))
)");
    ask_about_train_py("It does not repeat");
    click("run_button");
    wait_until_idle();
    EXPECT_EQ(text_of("headline"), "Run A failed after 4 steps.");
    EXPECT_THAT(split(find<QPlainTextEdit>("change_source")->toPlainText().toStdString(), '\n'),
                ElementsAre(HasSubstr("train.py\", line 5"), "    model(torch.ones(width))",
                            testing::ContainsRegex("^RuntimeError: .*mat1")));
    drop({sessions / sessions.names().at(0)});
    EXPECT_THAT(find<QPlainTextEdit>("output")->toPlainText().toStdString(),
                HasSubstr("A| width 3"));
}

TEST_F(Questions, AForeignCommandIsShownBeforeItIsRunAgain) {
    FakeRun a = trained(2);
    FakeRun b = trained(2, 1);
    a.info.command = b.info.command = {"touch", folder / "ran"};
    open_twins(a, b);
    click("fix_button");
    EXPECT_THAT(find<QMessageBox>()->text().toStdString(), HasSubstr("touch '"));
    QTest::keyClick(find<QMessageBox>(), Qt::Key_Enter);
    wait_until([&] { return window.findChild<QMessageBox*>() == nullptr; });
    EXPECT_TRUE(window.is_idle());
    EXPECT_THAT(sessions.names(), ElementsAre());
    click("explain_button");
    click("agree");
    wait_until_idle();
    EXPECT_FALSE(exists(folder / "ran"));
    EXPECT_THAT(find<QTextBrowser>("findings")->toPlainText().toStdString(),
                HasSubstr("recorded nothing"));
}

TEST_F(Questions, AScriptsTrialsAndOutputsCanBeCheckedAndItsFilesOpened) {
    write_file(folder / "train.py", R"(import time, torch
torch.manual_seed(0)
model = torch.nn.Linear(2, 1)
jitter = time.time() % 1
def batch():
    return torch.tensor([jitter, 1.0])
loss = model(batch()).sum()
loss.backward()
torch.optim.SGD(model.parameters(), 0.1).step()
print("<b>loss", loss.item())
torch.save(model.state_dict(), "last.pt")
)");
    ask_about_train_py("It does not repeat");
    click("run_button");
    wait_until_idle();
    auto* const findings = find<QTextBrowser>("findings");
    ASSERT_FALSE(findings->visibleRegion().isEmpty());
    const auto row_with = [&](const QString& text) {
        const QTextCursor found = findings->document()->find(text);
        std::vector<std::string> cells;
        const QTextTable* const table = found.currentTable();
        for (int column = 0; table != nullptr && column < table->columns(); ++column) {
            const QTextTableCell cell = table->cellAt(table->cellAt(found).row(), column);
            cells.push_back(cell.firstCursorPosition().block().text().toStdString());
        }
        return cells;
    };
    EXPECT_THAT(row_with("all of run A's"),
                ElementsAre("1", "all of run A's inputs", "run A's result"));
    EXPECT_THAT(row_with("The printed text"),
                ElementsAre(HasSubstr("line 1"), StartsWith("<b>loss"), StartsWith("<b>loss")));

    follow("train.py:4");
    EXPECT_THAT(find<QPlainTextEdit>("source")->textCursor().block().text().toStdString(),
                HasSubstr("jitter = "));
    EXPECT_FALSE(findings->visibleRegion().isEmpty());

    follow("last.pt");
    EXPECT_THAT(text_of("headline"), StartsWith("The checkpoints differ, first in weight"));
    EXPECT_EQ(find<QLabel>("tensor_title")->text(), "weight, step 0");
    press(Qt::Key_Left, Qt::AltModifier);
    EXPECT_THAT(text_of("headline"), StartsWith("Diverged at step 0"));

    // Any signal that takes a URL can stand in for the desktop's file manager.
    QTextBrowser desktop;
    const QSignalSpy opened(&desktop, &QTextBrowser::highlighted);
    QDesktopServices::setUrlHandler("file", &desktop, "highlighted");
    follow(".files/a");
    find<QAction>("open_files_b")->trigger();
    remove_all(ui::to_path(opened.at(1).at(0).toUrl().toLocalFile()));
    find<QAction>("open_files_b")->trigger();
    EXPECT_THAT(QToolTip::text().toStdString(), HasSubstr("No file manager could open"));
    QDesktopServices::unsetUrlHandler("file");
    ASSERT_EQ(opened.size(), 2);
    EXPECT_THAT(opened[0][0].toUrl().toLocalFile().toStdString(), testing::EndsWith(".files/a"));
    EXPECT_THAT(opened[1][0].toUrl().toLocalFile().toStdString(), testing::EndsWith(".files/b"));
}

TEST_F(Questions, AScriptOnTwoMachinesIsFixedWithoutAskingAboutTheUsersOwnCommands) {
    write_file(folder / "train.py", R"(import os, torch
os.mkdir("logs")  # This fails if run B sees what run A wrote.
torch.manual_seed(0)
torch.nn.Linear(99, 9)(torch.randn(99))
)");
    ask_about_train_py("Two machines differ");
    type_into("command_b", "ATEN_CPU_CAPABILITY=default '" TWINRUN_PYTHON "' train.py");
    click("run_button");
    wait_until_idle();
    click("fix_button");
    wait_until_idle();
    EXPECT_EQ(text_of("headline"), "Fixed with --kernels portable.");

    // The file may have been changed since, so once it is opened again, both commands are shown.
    press(Qt::Key_Left, Qt::AltModifier);
    click("fix_button");
    EXPECT_THAT(find<QMessageBox>()->text().toStdString(),
                HasSubstr("ATEN_CPU_CAPABILITY=default"));
}

TEST_F(Questions, AScriptThatWentNaNOpensAtTheOpAndNamesTheLineOfItsInfinity) {
    write_file(folder / "train.py", R"(import torch
torch.manual_seed(0)
for model in [torch.nn.Linear(2, 2)] * 3:
    large = model(torch.ones(2)).abs().add(100).exp()
    (large * 2 * 0).sum().backward()
)");
    ask_about_train_py("It went NaN");
    click("run_button");
    wait_until_idle();
    click("show_me");
    wait_until_idle();
    EXPECT_EQ(selected_in("ops", 1), "mul → NaN");
    const auto* const ops = find<QTreeView>("ops");
    EXPECT_EQ(ops->indexAbove(ops->currentIndex()).siblingAtColumn(1).data(), "mul → ∞");
    EXPECT_THAT(find<QTextBrowser>("findings")->toPlainText().toStdString(),
                HasSubstr("The infinity comes from train.py:4"));
    EXPECT_GT(plot("loss_plot")->height(), plot("growth_plot")->height());
}

}  // namespace
}  // namespace twinrun::test
