#include "ui/editor/session.h"

#include <QCryptographicHash>
#include <QSettings>

namespace fvrt {
namespace {

constexpr int sliceMilliseconds = 8; // the longest that an edit or a new image waits for one
constexpr int restMilliseconds = 2000;

} // namespace

Session::Session(const QString& folder, const Opening& opening)
    : m_project(folder, Access::ReadWrite, opening),
      m_person(QSettings().value("person", qEnvironmentVariable("USER", tr("me"))).toString()),
      m_places(QSettings().value(settingsKey("classes")).toStringList()) {
    placeClasses();
    m_settle.setSingleShot(true);
    m_settle.setInterval(250);
    const auto settle = [this] {
        if (!m_settle.isActive())
            m_settle.start();
    };
    connect(&m_project, &Project::classesChanged, this, &Session::placeClasses);
    connect(&m_project, &Project::imageChanged, this, settle);
    connect(&m_project, &Project::classesChanged, this, settle);
    connect(&m_project, &Project::peopleChanged, this, &Session::personChanged);
    connect(&m_settle, &QTimer::timeout, this, &Session::contentChanged);
    connect(&m_project, &Project::failed, this, [this](const QString& message, bool whileSaving) {
        if (whileSaving)
            Q_EMIT failed(
                tr("Your last change was not saved, and has been taken back. %1").arg(message));
        else if (std::exchange(m_lastBackgroundFailure, message) != message)
            Q_EMIT failed(message);
        m_background.start(restMilliseconds);
    });

    m_background.setSingleShot(true);
    connect(&m_background, &QTimer::timeout, this, &Session::workInBackground);
    connect(&m_project, &Project::worked, this, [this] {
        const bool more = m_sweeping || m_project.overview().indexed < m_project.imageCount();
        if (more || !m_background.isActive())
            m_background.start(more ? 0 : restMilliseconds);
    });
    m_sinceSweep.start();
    settle();
    m_background.start(0);
}

/// Indexes in short slices between the user's jobs, and then looks for outside changes.
void Session::workInBackground() {
    if (!m_project.idle())
        return;
    if (m_project.overview().indexed < m_project.imageCount())
        return m_project.later([](Bookkeeper& books) { books.indexFor(sliceMilliseconds); });
    // Looking at every file takes a small share of the time, however many there are.
    const bool resumes = m_sweeping;
    const bool sweeps =
        resumes || !m_sinceSweep.isValid() || m_sinceSweep.hasExpired(m_project.imageCount());
    if (sweeps)
        m_sinceSweep.start();
    m_project.later([=, this](Bookkeeper& books) {
        if (!resumes)
            books.refresh();
        m_sweeping = sweeps && !books.sweepFor(sliceMilliseconds);
    });
}

void Session::sweepSoon() {
    m_sinceSweep.invalidate();
    m_background.start(0);
}

void Session::setPerson(const QString& name) {
    Q_EMIT personAboutToChange();
    m_person = name;
    QSettings().setValue("person", name);
    Q_EMIT personChanged();
}

bool Session::attempt(const std::function<void()>& work) {
    try {
        work();
        return true;
    } catch (const std::exception& error) {
        Q_EMIT failed(messageOf(error));
        return false;
    }
}

QString Session::settingsKey(const char* name) const {
    return name +
           ('/' +
            QCryptographicHash::hash(m_project.root().toUtf8(), QCryptographicHash::Md5).toHex());
}

void Session::placeClasses() {
    const qsizetype before = m_places.size();
    m_places += m_project.classes();
    m_places.removeDuplicates();
    if (m_places.size() != before)
        QSettings().setValue(settingsKey("classes"), m_places);
}

QString Session::classAt(int place) const {
    const QString name = m_places.value(place);
    return m_project.classes().contains(name) ? name : QString();
}

void Session::passOnPlace(const QString& from, const QString& to) {
    if (!m_places.contains(to))
        m_places.append(to);
    if (m_places.contains(from))
        m_places.swapItemsAt(m_places.indexOf(from), m_places.indexOf(to));
    QSettings().setValue(settingsKey("classes"), m_places);
}

} // namespace fvrt
