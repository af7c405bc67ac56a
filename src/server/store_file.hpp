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

// Makes a whole, consistent copy while a server goes on writing. It never replaces a file.
void back_up_store(const std::filesystem::path& file, const std::filesystem::path& copy);

}  // namespace quoin::server
