#include "ui/annotate/image_notice.h"

namespace fvrt {

ImageNotice::ImageNotice(Document& document) : Banner("imageNotice"), m_document(document) {
    // A notice's buttons belong to one image, even where the next one's text is the same.
    connect(&document, &Document::opened, this, [this] { present({}); });
    connect(&document, &Document::changed, this, &ImageNotice::follow);
}

void ImageNotice::follow() {
    const ImageEntry& image = m_document.image();
    if (!image.lock.isEmpty() && m_document.project().overview().classListsChangedOutside)
        return presentChangedClassList();
    if (!image.lock.isEmpty())
        return present(tr("This image cannot be edited. %1").arg(image.lock));
    if (image.status() == Status::Conflict) {
        // Reading the history waits for the project, which may be what has just called.
        QMetaObject::invokeMethod(this, &ImageNotice::presentConflict, Qt::QueuedConnection);
        return;
    }

    QStringList lines;
    if (image.status() == Status::Returned) {
        const Verdict& verdict = image.review.verdicts().back();
        lines.append(tr("Returned by %1: %2").arg(verdict.person, verdict.comment));
    }
    for (const Problem& problem : image.problems)
        lines.append(problem.file + ": " + problem.message);
    if (image.damaged)
        lines.append(tr("The image is left out of training. Editing or verifying it writes a clean "
                        "file; a damaged one is kept in .fvrt/damaged."));
    present(lines.join('\n'));
}

void ImageNotice::presentConflict() {
    if (m_document.image().status() != Status::Conflict)
        return;
    const History history = m_document.project().history(m_document.index());
    std::vector<Choice> choices;
    for (const Revision& head : history.heads()) {
        const QString whose = head.author.isEmpty() ? tr("label file") : head.author;
        const QString boxes = QString::number(history.boxesAt(head.id).size());
        choices.push_back(
            {(choices.empty() ? tr("Keep shown: %1, boxes: %2") : tr("Take: %1, boxes: %2"))
                 .arg(whose, boxes),
             [this, id = head.id] { m_document.resolveConflict(id); }});
    }
    present({});
    present(tr("This image was changed in two places at once. It is not trained on until one "
               "version is chosen."),
            choices);
}

void ImageNotice::presentChangedClassList() {
    const auto repair = [this](ClassLists::Repair how) {
        return [this, how] {
            m_document.session().attempt([&] {
                m_document.project().repairClassLists(how, m_document.session().person().name);
            });
            m_document.forgetSteps();
        };
    };
    present(m_document.image().lock,
            {{tr("Restore the list"), repair(ClassLists::Repair::RestoreLists)},
             {tr("Use the changed list"), repair(ClassLists::Repair::AdoptLists)}});
}

} // namespace fvrt
