#include "ui/editor/session.h"

#include <QSettings>

namespace fvrt {

Session::Session(const QString& folder)
    : m_project(folder),
      m_person(QSettings().value("person", qEnvironmentVariable("USER", tr("me"))).toString()) {
    m_settle.setSingleShot(true);
    m_settle.setInterval(250);
    const auto settle = [this] {
        if (!m_settle.isActive())
            m_settle.start();
    };
    connect(&m_project, &Project::imageChanged, this, settle);
    connect(&m_project, &Project::classesChanged, this, settle);
    connect(&m_project, &Project::peopleChanged, this, &Session::personChanged);
    connect(&m_settle, &QTimer::timeout, this, &Session::contentChanged);

    // Indexes in short slices between the user's actions, then looks for outside changes.
    connect(&m_background, &QTimer::timeout, this, [this] {
        m_background.setInterval(2000);
        try {
            if (m_project.indexFor(12))
                m_project.refresh();
            else
                m_background.setInterval(0);
        } catch (const std::exception& error) {
            if (std::exchange(m_lastBackgroundFailure, messageOf(error)) != messageOf(error))
                Q_EMIT failed(messageOf(error));
        }
    });
    m_background.start(0);
    settle();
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

} // namespace fvrt
