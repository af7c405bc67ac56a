#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace SQLite {  // NOLINT(readability-identifier-naming)
class Database;
}

// The store as a file: where it may lie, its schema, and copies of it.
namespace quoin::server {

constexpr int kStoreBusyTimeoutMs = 5000;  // Someone may be looking at the store with the sqlite3 shell.

std::filesystem::path store_in(const std::filesystem::path& state_folder);

// From statfs's f_type. SQLite's locks and shared memory do not work on these.
std::optional<std::string_view> network_file_system(std::uint32_t type);
void refuse_network_file_system(const std::filesystem::path& folder);

// Brings any older schema up to ours, in one transaction. Throws if it is newer.
void migrate_store(SQLite::Database& sqlite);

// Makes an empty store if there is none. Throws if the file is empty, which no store ever is.
void create_store_if_absent(const std::filesystem::path& file);

// No connection may be open.
void replace_store(const std::filesystem::path& file, const std::filesystem::path& draft);

// Sets disk aside for the write-ahead log, so that a cancel can be stored after others have filled the disk.
void reserve_room_for_store(const std::filesystem::path& file);

// Which files a store's names stand for. SQLite goes on writing to files that have been deleted.
struct StoreInodes {
  std::optional<std::uint64_t> database;  // Unset if it is absent, and 0 if it is empty.
  std::optional<std::uint64_t> log;

  bool operator==(const StoreInodes&) const = default;
};

StoreInodes inodes_of_store(const std::filesystem::path& file);

// Makes a whole, consistent copy, which survives a power cut. It never replaces a file.
void copy_store(const SQLite::Database& sqlite, const std::filesystem::path& copy);

// The same while a server goes on writing. The copy holds a document of this kind, which says that it is one.
constexpr std::string_view kBackupDocument = "backup";
void back_up_store(const std::filesystem::path& file, const std::filesystem::path& copy);

}  // namespace quoin::server
