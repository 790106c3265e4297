#include "dataset/project/project.h"

#include <QScopeGuard>
#include <QtConcurrentRun>

namespace fvrt {
namespace {

QString checkedRoot(const QString& folder) {
    const QFileInfo info(folder);
    if (!info.isDir())
        throw Error(Project::tr("%1 is not a folder.").arg(folder));
    return info.canonicalFilePath();
}

/// Returns why it failed, if it did.
QString attempt(const Project::Job& job, Bookkeeper& books) {
    try {
        job(books);
        return {};
    } catch (const std::exception& error) {
        return messageOf(error);
    }
}

} // namespace

Project::Project(const QString& folder, Access access, const Opening& opening)
    : m_root(checkedRoot(folder)), m_books(m_root, access, opening),
      m_overview(m_books.overview()) {
    m_pool.setMaxThreadCount(1);
    m_images.reserve(m_books.images().size());
    for (const QString& path : m_books.images())
        m_images.push_back({path});
}

Project::~Project() {
    blockSignals(true);
    settle();
}

QString Project::name() const {
    return QFileInfo(m_root).fileName();
}

int Project::indexOf(const QString& path) const {
    for (auto index = static_cast<int>(m_indexes.size());
         index < imageCount() && !m_indexes.contains(path); ++index)
        m_indexes.insert(image(index).path, index);
    return m_indexes.value(path, -1);
}

std::vector<Problem> Project::problems() const {
    std::vector<Problem> all = m_overview.problems;
    for (const ImageEntry& entry : m_images)
        all.insert(all.end(), entry.problems.begin(), entry.problems.end());
    return all;
}

void Project::requireSoundClassLists() const {
    if (m_overview.classListsChangedOutside)
        throw Error(tr("A class list was changed outside the workbench, which would give existing "
                       "boxes other classes. Open the project in the window to repair it."));
}

void Project::now(const Job& job) {
    if (m_callers == 0)
        settle();
    ++m_callers;
    const auto leave = qScopeGuard([this] {
        --m_callers;
        collect();
    });
    job(m_books);
}

void Project::later(Job job) {
    saveLater(-1, std::move(job));
}

void Project::saveLater(int index, Job job, const std::function<void(ImageEntry&)>& expected) {
    m_jobs.push_back({std::move(job), index});
    if (expected) {
        expected(m_images.at(index));
        Q_EMIT imageChanged(index);
    }
    // Through the event loop, so that no caller on this thread is in the middle of using the files.
    QMetaObject::invokeMethod(this, &Project::startNext, Qt::QueuedConnection);
}

bool Project::saving() const {
    return std::ranges::any_of(m_jobs, [](const Waiting& waiting) { return waiting.image >= 0; });
}

void Project::startNext() {
    if (m_running && m_running->isResultReadyAt(0))
        finishFirst();
    if (m_running || m_jobs.empty() || m_callers > 0)
        return;
    m_running =
        QtConcurrent::run(&m_pool, [this, job = m_jobs.front().job](QPromise<QString>& outcome) {
            outcome.addResult(attempt(job, m_books));
            QMetaObject::invokeMethod(this, &Project::startNext, Qt::QueuedConnection);
        });
}

void Project::finishFirst() {
    const QString failure = m_running ? m_running->result() : attempt(m_jobs.front().job, m_books);
    m_running.reset();
    const int index = m_jobs.front().image;
    m_jobs.pop_front();
    if (!failure.isEmpty() && index >= 0) // what was expected has not come true
        attempt([index](Bookkeeper& books) { books.load(index); }, m_books);
    collect();
    if (!failure.isEmpty())
        Q_EMIT failed(failure, index >= 0);
}

void Project::settle() {
    while (!m_jobs.empty() && m_callers == 0)
        finishFirst();
}

void Project::collect() {
    const Overview before = std::exchange(m_overview, m_books.overview());
    std::vector<int> changed;
    for (auto& [index, entry] : m_books.takeEntries()) {
        if (std::ranges::count(m_jobs, index, &Waiting::image) > 0)
            continue; // what is expected of those jobs is newer
        m_images[index] = std::move(entry);
        changed.push_back(index);
    }
    if (before.classes != classes())
        Q_EMIT classesChanged();
    if (before.people != people())
        Q_EMIT peopleChanged();
    for (const int index : changed)
        Q_EMIT imageChanged(index);
    Q_EMIT worked();
}

void Project::together(const std::function<void()>& work) {
    now([&](Bookkeeper& books) { books.store().change(work); });
}

RecordStore& Project::store() {
    settle();
    return m_books.store();
}

History Project::history(int index) {
    std::optional<History> history;
    now([&](Bookkeeper& books) { history = books.history(index); });
    return history.value_or(History({}));
}

const ImageEntry& Project::reload(int index) {
    now([&](Bookkeeper& books) { books.load(index); });
    return image(index);
}

void Project::indexAll() {
    while (m_overview.indexed < imageCount())
        now([](Bookkeeper& books) { books.indexFor(1000); });
}

void Project::sweep() {
    now(&Bookkeeper::sweepAll);
}

void Project::refresh() {
    now(&Bookkeeper::refresh);
}

void Project::reportUnreadable(int index, const QString& cause) {
    now([&](Bookkeeper& books) { books.reportUnreadable(index, cause); });
}

void Project::repairClassLists(ClassLists::Repair how, const QString& author) {
    now([&](Bookkeeper& books) { books.repairClassLists(how, author); });
}

void Project::edit(int index, const BoxChange& change, const QString& author) {
    now([&](Bookkeeper& books) { books.edit(index, change, author); });
}

void Project::resolveConflict(int index, const QString& revision, const QString& author) {
    now([&](Bookkeeper& books) { books.resolveConflict(index, revision, author); });
}

void Project::mark(int index, Mark mark, const QString& author) {
    now([&](Bookkeeper& books) { books.mark(index, mark, author); });
}

void Project::giveVerdict(int index, VerdictKind kind, const QString& name,
                          const QString& comment) {
    if (saving())
        settle();
    const std::optional<QString> seen =
        image(index).indexed ? std::optional(image(index).revision) : std::nullopt;
    now([&](Bookkeeper& books) { books.giveVerdict(index, kind, name, comment, seen); });
}

void Project::record(int index, const QString& type, const QJsonObject& fields) {
    now([&](Bookkeeper& books) { books.record(index, type, fields); });
}

void Project::setPerson(const Person& person) {
    now([&](Bookkeeper& books) { books.setPerson(person); });
}

} // namespace fvrt
