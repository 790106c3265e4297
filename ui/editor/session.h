#pragma once

#include "dataset/project/project.h"

#include <QTimer>

namespace fvrt {

/// An open project and the person working on it. Keeps the project indexed and up to date in the
/// background, and is where failures are announced.
class Session : public QObject {
    Q_OBJECT
public:
    explicit Session(const QString& folder);

    Project& project() { return m_project; }
    Person person() const { return m_project.person(m_person); }
    void setPerson(const QString& name);

    /// Runs `work`. If it throws, announces the failure and returns false.
    bool attempt(const std::function<void()>& work);

Q_SIGNALS:
    void personAboutToChange();
    void personChanged();
    void failed(const QString& message);
    /// At most a few times a second while images change; for views of the whole project.
    void contentChanged();
    void runsChanged();

private:
    Project m_project;
    QString m_person;
    QTimer m_background;
    QTimer m_settle;
    QString m_lastBackgroundFailure;
};

} // namespace fvrt
