// Tests the ways of getting a session into the window.

#include <QClipboard>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QTextBrowser>
#include <fstream>

#include "tests/ui/window_driver.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Start : public WindowDriver {};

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

TEST_F(Start, OneChosenLogIsComparedOnlyIfTheUserSaysThatItHoldsBothRuns) {
    std::ofstream(folder / "both.log") << "step 1 loss=2.5\nstep 2 loss=2.2\nstep 3 loss=2.1\n"
                                          "step 1 loss=2.5\nstep 2 loss=2.3\nstep 3 loss=2.0\n";
    const auto second_dialog = [this] {
        find<QAction>("open")->trigger();
        auto* const name = find<QFileDialog>()->findChild<QLineEdit*>("fileNameEdit");
        name->setText(ui::to_qt(folder / "both.log"));
        QTest::keyClick(name, Qt::Key_Enter);
        return find<QFileDialog>();
    };
    QTest::keyClick(second_dialog(), Qt::Key_Escape);
    wait_until_idle();
    EXPECT_TRUE(sessions.names().empty());

    second_dialog();
    click("holds_both_runs");
    wait_until_idle();
    EXPECT_THAT(text_of("headline"), StartsWith("Diverged at step 2"));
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
