// Tests the ways of getting a session into the window, and the window's layout, menus and settings.

#include <QClipboard>
#include <QDockWidget>
#include <QMessageBox>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QTableView>
#include <QTextBrowser>

#include "tests/ui/window_driver.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Start : public WindowDriver {
protected:
    void drop(const std::vector<std::filesystem::path>& files) {
        QList<QUrl> urls;
        for (const auto& file : files) {
            urls << QUrl::fromLocalFile(ui::from_path(file));
        }
        QMimeData data;
        data.setUrls(urls);
        QDragEnterEvent enter({9, 9}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton,
                              Qt::ShiftModifier);
        QDropEvent let_go({9, 9}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton,
                          Qt::ShiftModifier);
        QApplication::sendEvent(&window, &enter);
        QApplication::sendEvent(&window, &let_go);
        EXPECT_EQ(let_go.dropAction(), Qt::CopyAction);
        wait_until_idle();
    }
};

TEST_F(Start, OneClickLeadsToTheGuiltyOpAndItsElements) {
    click("card maxunpool");
    wait_until_idle();
    EXPECT_EQ(selected_in("ops", 0), "● origin");
    EXPECT_EQ(selected_in("ops", 1), "max_unpool2d");
    EXPECT_THAT(text_of("tensor_summary"), HasSubstr("elements differ"));
    EXPECT_THAT(text_of("element"), HasSubstr("ULP, collision"));
    EXPECT_THAT(find<QPlainTextEdit>("source")->textCursor().block().text().toStdString(),
                HasSubstr("\"unpool\""));
}

TEST_F(Start, TheSampleOpensAtItsFirstDifference) {
    click("card Sample session");
    wait_until_idle();
    EXPECT_THAT(text_of("headline"), StartsWith("Diverged at step 0"));
    EXPECT_EQ(selected_in("ops", 0), "● origin");
    EXPECT_THAT(text_of("tensor_summary"), HasSubstr("elements differ"));
    EXPECT_THAT(find<QPlainTextEdit>("source")->textCursor().block().text().toStdString(),
                HasSubstr("interpolate"));
}

TEST_F(Start, MyOwnScriptRunsInItsFolderWithItsOutputShown) {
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

TEST_F(Start, TheCardForAResumeStartsAScriptAgainFromItsCheckpoint) {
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

TEST_F(Start, ASecondCommandIsJudgedUpToRoundingAndWeighedAgainstAnotherSeed) {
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
    click("agree");
    wait_until_idle();
    EXPECT_THAT(text_of("detail"), HasSubstr("It matters far less than another seed does"));
    EXPECT_TRUE(has_a_floor());
}

TEST_F(Start, TwoScriptsShowTheirSourcesSideBySideAndTheTokenAtWhichTheyPart) {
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

TEST_F(Start, AQuestionAsksOnlyForWhatItNeeds) {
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

TEST_F(Start, AnOpenedExperimentCanBeRunAgainAsItWas) {
    FakeRun run = trained(1);
    run.info = {.command = {"twinrun-train", "interpolate", "--steps", "12", "--set", "blocks=3"},
                .settings = {{"experiment", "interpolate"}, {"kernels", "deterministic"}}};
    open_twins(run, run);
    EXPECT_EQ(find<QSpinBox>("steps")->value(), 12);
    EXPECT_EQ(find<QSpinBox>("option blocks")->value(), 3);
    EXPECT_EQ(find<QComboBox>("kernel A aten::upsample_bilinear2d_backward")->currentText(),
              "deterministic");
}

TEST_F(Start, AnOpenedScriptFillsTheFormAndRunsOnlyOnceItIsAgreedTo) {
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

TEST_F(Start, ACrashShowsTheUsersOwnLineAndItsOutputIsKept) {
    write_file(folder / "train.py", R"(import torch
model = torch.nn.Linear(2, 2)
for width in (2, 2, 2, 3):
    print("width", width)
    model(torch.ones(width))
)");
    click("card It does not repeat");
    type_into("command", "'" TWINRUN_PYTHON "' train.py");
    type_into("folder", ui::from_path(folder.path()));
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

TEST_F(Start, SessionsAreDeletedOnlyWhenTheUserAgrees) {
    const auto own = save_twins(trained(2), trained(2));
    copy(own, sessions / "one.h5");
    copy(own, sessions / "two.h5");
    drop({sessions / "one.h5"});
    find<QAction>("delete_session")->trigger();
    EXPECT_EQ(sessions.names().size(), 2);
    click("agree");
    wait_until([&] { return window.findChild<QMessageBox*>() == nullptr; });
    EXPECT_THAT(column_of("recent", 0), ElementsAre("two.h5"));

    drop({own});
    press(Qt::Key_N, Qt::ControlModifier);
    click("delete_all");
    click("agree");
    EXPECT_THAT(sessions.names(), ElementsAre());
    EXPECT_TRUE(exists(own));
}

TEST_F(Start, AForeignCommandIsShownBeforeItIsRunAgain) {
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

TEST_F(Start, FixItShowsBeforeAndAfter) {
    click("card maxunpool");
    wait_until_idle();
    EXPECT_THAT(find<QTextBrowser>("findings")->toPlainText().toStdString(),
                HasSubstr("20 replays"));
    pick_file("export_reproducer", folder / "new");
    EXPECT_TRUE(exists(folder / "new/reproduce.py"));
    click("fix_button");
    wait_until([&] {
        EXPECT_TRUE(!find<QAction>("stop")->isEnabled() ||
                    text_of("headline").starts_with("Diverged"));
        return window.is_idle();
    });
    EXPECT_EQ(find<QComboBox>("kernel A aten::max_unpool2d")->currentText(), "deterministic");
    EXPECT_EQ(text_of("headline"), "Fixed with --kernels max_unpool2d=deterministic.");
    EXPECT_FALSE(find<QPushButton>("fix_button")->isVisible());
    QStringList curves;
    for (int graph = 0; graph < plot("growth_plot")->graphCount(); ++graph) {
        curves << plot("growth_plot")->graph(graph)->name();
    }
    EXPECT_TRUE(curves.contains("outputs (rel.)") && curves.contains("outputs, before the fix"));
}

TEST_F(Start, ARecordingThatWasCutOffIsListedAndRecovered) {
    const auto left = sessions / "old.h5.partial-AbC123";
    create_directory(left);
    write_file(left / "lock", "");
    trained(3).write_journal(left / "A.journal", false);
    trained(2, 1).write_journal(left / "B.journal", false);
    press(Qt::Key_N, Qt::ControlModifier);
    press(Qt::Key_N, Qt::ControlModifier);
    EXPECT_THAT(column_of("recent", 1), ElementsAre(StartsWith("Cut off")));
    click_row("recent", 0);
    EXPECT_THAT(text_of("headline"), StartsWith("Diverged at step 1"));
    EXPECT_THAT(sessions.names(), ElementsAre("old.h5"));
}

TEST_F(Start, APasteWithBothLogsIsComparedAtItsOwnSteps) {
    QGuiApplication::clipboard()->setText(
        "Mine:\nstep 10 loss=2.5000\nstep 20 loss=2.2500\nstep 30 loss=2.1000\n"
        "Theirs:\nstep 10 loss=2.5000\nstep 20 loss=2.2501\nstep 30 loss=2.3000\n");
    press(Qt::Key_V, Qt::ControlModifier);
    EXPECT_THAT(text_of("headline"), StartsWith("Diverged at step 20"));
    EXPECT_EQ(plot("loss_plot")->graph(1)->dataMainKey(2), 30);
    press(Qt::Key_Right);
    EXPECT_THAT(text_of("read_out"), StartsWith("loss A 2.1, B 2.3"));
    EXPECT_FALSE(find<QPushButton>("fix_button")->isVisible());
    EXPECT_EQ(sessions.names().size(), 1);

    auto* const findings = find<QTextBrowser>("findings");
    emit findings->anchorClicked(
        QUrl(findings->document()->find("loss").charFormat().anchorHref()));
    EXPECT_EQ(plot("growth_plot")->legend->itemCount(), 2);
}

TEST_F(Start, OneDroppedFileOpensAndTwoAreCompared) {
    drop({save_twins(trained(3), trained(3, 1))});
    EXPECT_THAT(text_of("headline"), StartsWith("Diverged at step 1"));
    trained(3).write_journal(folder / "b");
    drop({folder / "a", folder / "b"});
    EXPECT_THAT(text_of("headline"), StartsWith("Identical"));
    drop({folder / "a", folder / "b", folder / "s.h5"});
    EXPECT_THAT(text_of("error"), HasSubstr("two files"));
}

TEST_F(Start, RecentSessionsHaveTheirVerdictsUnlessTheyChanged) {
    open_twins(trained(3), trained(3), "changes.h5");
    open_twins(trained(3), trained(3), "goes.h5");
    open_twins(trained(3), trained(3, 1), "stays.h5");
    open_twins(trained(3), trained(3), "last.h5");
    remove(folder / "goes.h5");
    last_write_time(folder / "changes.h5",
                    last_write_time(folder / "changes.h5") + std::chrono::hours(1));
    press(Qt::Key_N, Qt::ControlModifier);
    EXPECT_THAT(column_of("recent", 1), ElementsAre(StartsWith("Identical"), StartsWith("Diverged"),
                                                    StartsWith("Changed")));
    click_row("recent", 1);
    EXPECT_THAT(text_of("headline"), StartsWith("Diverged at step 1"));
}

TEST_F(Start, PanelsAndTheThemeAreRememberedAndPanelsCanBeReset) {
    open_twins(trained(3), trained(3, 1));
    press(Qt::Key_5, Qt::ControlModifier);
    find<QAction>("theme Dark")->trigger();
    wait_until(
        [&] { return plot("loss_plot")->toPixmap().toImage().pixelColor(1, 1).lightness() < 60; });
    window.close();

    ui::MainWindow again(sessions.path(), folder / "window.ini");
    again.resize(window.size());
    again.show();
    again.findChild<QAction*>("start_page")->trigger();
    QApplication::processEvents();
    EXPECT_EQ(again.findChild<QDockWidget*>("ops_dock")->width(),
              find<QDockWidget>("ops_dock")->width());
    EXPECT_TRUE(again.findChild<QAction*>("theme Dark")->isChecked());
    EXPECT_FALSE(again.findChild<QDockWidget*>("tensor_dock")->isVisible());
    again.findChild<QAction*>("reset_layout")->trigger();
    EXPECT_TRUE(again.findChild<QDockWidget*>("tensor_dock")->isVisible());
}

TEST_F(Start, EveryActionIsInAMenuWithAKeyOfItsOwn) {
    std::set<QString> keys;
    for (const QAction* action : window.findChildren<QAction*>()) {
        const bool is_choice = action->actionGroup() != nullptr;  // Choices share the "Next" key.
        if (action->objectName().isEmpty() || action->objectName().startsWith("_q") || is_choice) {
            continue;
        }
        const QString key = action->shortcut().toString();
        EXPECT_TRUE(!key.isEmpty() && keys.insert(key).second)
            << action->objectName().toStdString();
        EXPECT_TRUE(std::ranges::any_of(window.findChildren<QMenu*>(), [&](const QMenu* menu) {
            return menu->actions().contains(action);
        })) << action->objectName().toStdString();
    }
    EXPECT_GT(keys.size(), 30);
}

TEST_F(Start, FitsASmallScreenWhateverTheNames) {
    FakeRun a = trained(2);
    FakeRun b = trained(2, 0);
    for (FakeRun* run : {&a, &b}) {
        run->steps[0].ops[1].site.module = Symbol(std::string(3000, 'w'));
        run->steps[0].layers[1].key.name = LayerName(run->steps[0].ops[1].site.module);
    }
    open_twins(a, b);
    EXPECT_LE(window.minimumSizeHint().width(), 1366);
    EXPECT_LE(window.minimumSizeHint().height(), 700);
}

TEST_F(Start, OnATinyScreenTheOriginIsInSight) {
    window.resize(960, 520);
    click("card maxunpool");
    wait_until_idle();
    click("show_me");
    wait_until_idle();
    EXPECT_EQ(window.size(), QSize(960, 520));
    const auto* const ops = find<QTreeView>("ops");
    EXPECT_TRUE(
        ops->viewport()->visibleRegion().contains(ops->visualRect(ops->currentIndex()).center()));
}

TEST_F(Start, LongWorkCanBeCancelledAndTheOpenSessionComesBack) {
    open_twins(trained(3), trained(3, 1));
    window.start("Waiting", [](const Observer& observer) -> ui::OpenSession {
        while (!observer.should_stop()) {
            observer.on_share_done(0.5);
            std::this_thread::yield();
        }
        throw Stopped();
    });
    wait_until([&] { return find<QProgressBar>("progress")->value() == 500; });
    press(Qt::Key_Period, Qt::ControlModifier);
    EXPECT_THAT(text_of("headline"), StartsWith("Diverged at step 1"));
    EXPECT_EQ(text_of("error"), "");
}

}  // namespace
}  // namespace twinrun::test
