#include "server/stored_windows.hpp"

#include "api/reservations.hpp"
#include "codec/codec.hpp"

namespace quoin {
namespace {

constexpr std::string_view kWindowDocuments = "window";
constexpr std::string_view kLastWindowDocument = "last_window";

}  // namespace

std::vector<Window> stored_windows(const Store& store, Time now) {
  std::vector<Window> windows;
  for (const auto& [key, text] : store.documents(kWindowDocuments)) {
    if (auto window = from_json<Window>(text); window.until > now) windows.push_back(std::move(window));
  }
  return windows;
}

void store_new_window(Store& store, Window& window, Time now) {
  for (const auto& [key, text] : store.documents(kWindowDocuments)) {
    if (from_json<Window>(text).until <= now) store.erase_document(kWindowDocuments, key);
  }
  const auto last = store.documents(kLastWindowDocument);
  window.id = WindowId(last.empty() ? 1 : from_json<WindowId>(last.begin()->second).value() + 1);
  store.put_document(kLastWindowDocument, "id", to_json(window.id));
  store.put_document(kWindowDocuments, std::to_string(window.id.value()), to_json(window));
}

void erase_stored_window(Store& store, WindowId id) {
  store.erase_document(kWindowDocuments, std::to_string(id.value()));
}

}  // namespace quoin
