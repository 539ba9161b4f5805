#include "ui/panels/question.h"

namespace twinrun::ui {

QuestionText text_of(Question question) {
    const auto tr = [](const char* text) { return QObject::tr(text); };
    switch (question) {
        case Question::versions:
            return {tr("Two versions disagree"),
                    tr("Is it only rounding, or a bug? Compare two commands, or your working tree "
                       "with a git revision."),
                    tr("Give the other version as a command, or as a git revision of this one."),
                    tr("The other version's command"), tr("The same")};
        case Question::resume:
            return {tr("My resume does not match"),
                    tr("Run your command, then again from its first checkpoint, and see what the "
                       "checkpoint loses."),
                    tr("Run B starts from the files as they were when run A had saved its first "
                       "checkpoint."),
                    tr("The command that resumes"), tr("The same")};
        case Question::nonfinite:
            return {
                tr("It went NaN"),
                tr("Find the op and the line that made the first NaN or infinity."),
                tr("Runs your command twice, which also shows whether the NaN comes every time.")};
        case Question::machines:
            return {
                tr("Two machines differ"),
                tr("See which op depends on the machine, and get the same bits on both."),
                tr("Let run B stand for the other machine, with variables such as "
                   "ATEN_CPU_CAPABILITY=avx2. Or record on each machine, and open the two files."),
                tr("The command as on the other machine"), "OMP_NUM_THREADS=1 python train.py"};
        case Question::repeats:
            break;
    }
    return {
        tr("It does not repeat"),
        tr("Same seed, two different models. Find where two runs part, and the line to change."),
        tr("Runs your command twice, unchanged, and compares every op. Your files stay as they "
           "are.")};
}

}  // namespace twinrun::ui
