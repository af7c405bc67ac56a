#include "server/store_file.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <SQLiteCpp/Transaction.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>

#include "base/error.hpp"
#include "base/units.hpp"
#include "exec/posix.hpp"

namespace quoin::server {
namespace {

// A store's version is the number of these that it has had. Only ever append.
constexpr std::array kMigrations = {
    R"(
      CREATE TABLE nodes (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, drained INTEGER NOT NULL);
      CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL);
      CREATE TABLE open_jobs (id INTEGER PRIMARY KEY REFERENCES jobs, launch TEXT NOT NULL);
      CREATE TABLE clock (last_commit_ms INTEGER NOT NULL);
      INSERT INTO clock VALUES (0);
    )",
    "CREATE TABLE learned (id INTEGER PRIMARY KEY CHECK (id = 1), snapshot BLOB NOT NULL);",
    R"(
      ALTER TABLE nodes ADD COLUMN record TEXT NOT NULL DEFAULT '{}';
      ALTER TABLE jobs ADD COLUMN ended_ms INTEGER;
      ALTER TABLE jobs ADD COLUMN submit_key TEXT;
      UPDATE jobs SET ended_ms = (SELECT last_commit_ms FROM clock) WHERE id NOT IN (SELECT id FROM open_jobs);
      CREATE INDEX jobs_by_end ON jobs (ended_ms) WHERE ended_ms IS NOT NULL;
      CREATE UNIQUE INDEX jobs_by_submit_key ON jobs (submit_key) WHERE submit_key IS NOT NULL;
      CREATE TABLE documents (kind TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (kind, key));
    )",
};

// Twice what the log holds between two checkpoints.
constexpr Bytes kRoomForTheLog = mebibytes(8);

constexpr std::pair<std::uint32_t, std::string_view> kNetworkFileSystems[] = {
    {0x6969, "NFS"},      {0xff534d42, "CIFS"},   {0xfe534d42, "SMB"},  {0x0bd00bd0, "Lustre"},
    {0x47504653, "GPFS"}, {0x19830326, "BeeGFS"}, {0x00c36400, "Ceph"}, {0x5346414f, "AFS"},
};

}  // namespace

Path store_in(const Path& state_folder) { return state_folder / "quoin.db"; }

std::optional<std::string_view> network_file_system(std::uint32_t type) {
  for (const auto& [magic, name] : kNetworkFileSystems) {
    if (magic == type) return name;
  }
  return std::nullopt;
}

void refuse_network_file_system(const Path& folder) {
  struct statfs facts{};
  if (statfs(folder.c_str(), &facts) != 0) throw_errno("cannot look at " + folder.string());
  if (const auto name = network_file_system(static_cast<std::uint32_t>(facts.f_type))) {
    throw InputError(
        fmt::format("{} is on {}, where the store could be corrupted: give --state a folder on a local disk",
                    folder.string(), *name));
  }
}

void migrate_store(SQLite::Database& sqlite) {
  const auto version = static_cast<std::size_t>(sqlite.execAndGet("PRAGMA user_version").getInt());
  if (version > kMigrations.size()) {
    throw std::runtime_error(fmt::format("a newer Quoin wrote it (its schema is version {}, and ours is {})",
                                         version, kMigrations.size()));
  }
  if (version == kMigrations.size()) return;
  SQLite::Transaction transaction(sqlite);
  for (std::size_t step = version; step < kMigrations.size(); ++step) sqlite.exec(kMigrations[step]);
  sqlite.exec(fmt::format("PRAGMA user_version = {}", kMigrations.size()));
  transaction.commit();
}

// Under another name first, so that a crash leaves no empty file.
void create_store_if_absent(const Path& file) {
  if (inodes_of_store(file).database == 0) {
    throw std::runtime_error(
        "the file is empty, so what it held is lost. Put a backup in its place, or delete it to start "
        "afresh");
  }
  if (exists(file)) return;
  const Path draft = file.string() + ".new";
  open_file(draft, O_RDWR | O_CREAT | O_TRUNC);  // SQLite would make it readable by everyone.
  {
    SQLite::Database sqlite(draft.string(), SQLite::OPEN_READWRITE);
    migrate_store(sqlite);
  }
  replace_store(file, draft);
}

void replace_store(const Path& file, const Path& draft) {
  for (const char* suffix : {"-wal", "-shm"}) std::filesystem::remove(file.string() + suffix);
  std::filesystem::rename(draft, file);
  sync_folder(std::filesystem::absolute(file).parent_path());
}

// The log holds none of SQLite's locks, which closing a descriptor would drop.
void reserve_room_for_store(const Path& file) {
  const FileDescriptor log(open((file.string() + "-wal").c_str(), O_WRONLY | O_CLOEXEC));
  fallocate(log.get(), FALLOC_FL_KEEP_SIZE, 0, kRoomForTheLog.count());
}

StoreInodes inodes_of_store(const Path& file) {
  StoreInodes inodes;
  struct stat facts{};
  if (stat(file.c_str(), &facts) == 0) inodes.database = facts.st_size == 0 ? 0 : facts.st_ino;
  if (stat((file.string() + "-wal").c_str(), &facts) == 0) inodes.log = facts.st_ino;
  return inodes;
}

void copy_store(const SQLite::Database& sqlite, const Path& copy) {
  const FileDescriptor written = open_file(copy, O_RDWR | O_CREAT | O_EXCL);  // Private, as the store is.
  try {
    SQLite::Statement vacuum(sqlite, "VACUUM INTO ?");
    vacuum.bind(1, std::filesystem::absolute(copy).string());
    vacuum.exec();
    if (fsync(written.get()) != 0) throw_errno("cannot write " + copy.string());
    sync_folder(std::filesystem::absolute(copy).parent_path());
  } catch (const std::runtime_error&) {
    std::filesystem::remove(copy);
    throw;
  }
}

void back_up_store(const Path& file, const Path& copy) {
  if (access(file.c_str(), R_OK) != 0) throw_errno("cannot read the store " + file.string());
  try {
    copy_store(SQLite::Database(file.string(), SQLite::OPEN_READONLY, kStoreBusyTimeoutMs), copy);
    SQLite::Database(copy.string(), SQLite::OPEN_READWRITE)
        .exec(fmt::format("INSERT OR REPLACE INTO documents VALUES ('{}', '', '{{}}')", kBackupDocument));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot back up {}: {}", file.string(), error.what()));
  }
}

}  // namespace quoin::server
