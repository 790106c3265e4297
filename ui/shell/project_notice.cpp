#include "ui/shell/project_notice.h"

#include "ui/common/task.h"

namespace fvrt {
namespace {

constexpr int manyFiles = 3;

} // namespace

ProjectNotice::ProjectNotice(Document& document)
    : m_document(document), m_unsaved(new Banner("unsaved")), m_outside(new Banner("outside")),
      m_outcome(styled(new Banner("outcome"), "bar")) {
    setLayout(column({m_unsaved, m_outside, m_outcome}));
    layout()->setSpacing(0);
    m_expiry.setSingleShot(true);
    connect(&m_expiry, &QTimer::timeout, this, [this] { m_outcome->present({}); });
    connect(&document.session(), &Session::contentChanged, this, &ProjectNotice::follow);
    connect(&document.session(), &Session::informed, this, &ProjectNotice::inform);
}

void ProjectNotice::follow() {
    Session& session = m_document.session();
    const std::vector<ImageEntry>& images = session.project().images();
    const auto unsaved = std::ranges::find(images, true, &ImageEntry::unsaved);
    m_unsaved->present(unsaved == images.end()
                           ? QString()
                           : tr("Label files that could not be written: %L1. The edits are safe in "
                                "the project, and writing is tried again. %2")
                                 .arg(std::ranges::count(images, true, &ImageEntry::unsaved))
                                 .arg(unsaved->problems.back().message),
                       {{tr("Try now"), [&session] { session.sweepSoon(); }}});

    const auto deciding = [this, &session](const Project::Job& job) {
        return [this, &session, job] {
            session.attempt([&] {
                runOnProject(this, session.project(), tr("Writing the label files…"), job);
            });
            m_document.forgetSteps();
            follow();
        };
    };
    const int changed = session.project().overview().changedOutside;
    m_outside->present(
        changed < manyFiles
            ? QString()
            : tr("Another program has changed the labels of %L1 images.").arg(changed),
        {{tr("Undo all"), deciding([name = session.person().name](Bookkeeper& books) {
              books.undoOutsideChanges(name);
          })},
         {tr("Keep"), deciding(&Bookkeeper::acceptOutsideChanges)}});
}

void ProjectNotice::inform(const QString& message, const QString& offer,
                           const std::function<void()>& act) {
    m_outcome->present({});
    m_expiry.start(offer.isEmpty() ? 5000 : 60000);
    if (offer.isEmpty())
        return m_outcome->present(message);
    m_outcome->present(message, {{offer, [this, act] {
                                      m_outcome->present({});
                                      m_document.session().attempt(act);
                                  }}});
}

} // namespace fvrt
