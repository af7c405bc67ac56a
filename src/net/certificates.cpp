#include "net/certificates.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <memory>
#include <set>
#include <stdexcept>

#include "net/endpoint.hpp"

namespace quoin::inline net {
namespace {

constexpr int kAuthorityDays = 30 * 365;
constexpr int kServerDays = 90;

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void check_openssl(bool worked, std::string_view step) {
  if (worked) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  throw std::runtime_error(fmt::format("cannot {}: {}", step, reason != nullptr ? reason : "OpenSSL failed"));
}

Owned<BIO> reader_of(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all};
}

Owned<X509> last_certificate(const std::string& chain) {
  const Owned<BIO> reader = reader_of(chain);
  Owned<X509> last(nullptr, X509_free);
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr)) last.reset(next);
  check_openssl(last != nullptr, "read a certificate");
  ERR_clear_error();
  return last;
}

template <typename Write>
std::string pem_text(Write write) {
  const Owned<BIO> buffer(BIO_new(BIO_s_mem()), BIO_free_all);
  check_openssl(write(buffer.get()) == 1, "write PEM");
  char* data = nullptr;
  const long size = BIO_get_mem_data(buffer.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

std::string fingerprint(const X509* certificate) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (X509_digest(certificate, EVP_sha256(), digest.data(), nullptr) != 1) return "unreadable";
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

struct CertificateOrder {
  std::string name;
  int days = 0;
  std::vector<std::pair<int, std::string>> extensions;
  X509* issuer = nullptr;  // Null: it signs itself.
  EVP_PKEY* issuer_key = nullptr;
};

TlsIdentity issue(const CertificateOrder& order) {
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Owned<X509> owned(X509_new(), X509_free);
  const Owned<BIGNUM> serial(BN_new(), BN_free);
  check_openssl(key && owned && serial && BN_rand(serial.get(), 127, 0, 0) == 1, "make a key");
  X509* made = owned.get();
  X509* issuer = order.issuer != nullptr ? order.issuer : made;
  X509_set_version(made, X509_VERSION_3);
  BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(made));
  X509_time_adj_ex(X509_getm_notBefore(made), -1, 0, nullptr);  // Clocks differ.
  X509_time_adj_ex(X509_getm_notAfter(made), order.days, 0, nullptr);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(order.name.c_str()), -1, -1, 0);
  X509_set_issuer_name(made, X509_get_subject_name(issuer));
  X509_set_pubkey(made, key.get());
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  for (const auto& [kind, value] : order.extensions) {
    const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()),
                                          X509_EXTENSION_free);
    check_openssl(extension && X509_add_ext(made, extension.get(), -1) == 1, "certify " + value);
  }
  EVP_PKEY* signer = order.issuer != nullptr ? order.issuer_key : key.get();
  check_openssl(X509_sign(made, signer, EVP_sha256()) > 0, "sign a certificate");
  return {.chain = pem_text([&](BIO* out) { return PEM_write_bio_X509(out, made); }),
          .key = pem_text([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

// The server sends its whole chain. The pinned member, if there is one, is the only root for the usual
// checks.
int verify_against_pin(X509_STORE_CTX* check, void* pin) {
  const Owned<STACK_OF(X509)> roots(sk_X509_new_null(), [](STACK_OF(X509) * list) { sk_X509_free(list); });
  const STACK_OF(X509)* offered = X509_STORE_CTX_get0_untrusted(check);
  for (int place = 0; place < sk_X509_num(offered); ++place) {
    X509* certificate = sk_X509_value(offered, place);
    if (fingerprint(certificate) == *static_cast<const std::string*>(pin))
      sk_X509_push(roots.get(), certificate);
  }
  if (sk_X509_num(roots.get()) <= 0) {
    X509_STORE_CTX_set_error(check, X509_V_ERR_CERT_UNTRUSTED);
    return 0;
  }
  X509_STORE_CTX_set0_trusted_stack(check, roots.get());
  X509_STORE_CTX_set_flags(check, X509_V_FLAG_PARTIAL_CHAIN);
  return X509_verify_cert(check) == 1 ? 1 : 0;
}

}  // namespace

TlsIdentity make_authority() {
  return issue({.name = "Quoin cluster authority",
                .days = kAuthorityDays,
                .extensions = {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                               {NID_key_usage, "critical,keyCertSign"},
                               {NID_subject_key_identifier, "hash"}}});
}

TlsIdentity make_server_identity(const TlsIdentity& authority, const std::vector<std::string>& hosts) {
  const Owned<X509> issuer = last_certificate(authority.chain);
  const Owned<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(reader_of(authority.key).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  check_openssl(key && X509_check_private_key(issuer.get(), key.get()) == 1, "read the authority's key");
  std::set<std::string> names;
  for (const std::string& host : hosts) names.insert((is_ip_address(host) ? "IP:" : "DNS:") + host);
  TlsIdentity identity =
      issue({.name = "Quoin server",
             .days = kServerDays,
             .extensions = {{NID_basic_constraints, "critical,CA:FALSE"},
                            {NID_key_usage, "critical,digitalSignature"},
                            {NID_ext_key_usage, "serverAuth"},
                            {NID_authority_key_identifier, "keyid"},
                            {NID_subject_alt_name, fmt::format("{}", fmt::join(names, ","))}},
             .issuer = issuer.get(),
             .issuer_key = key.get()});
  identity.chain += authority.chain;
  return identity;
}

std::string pin_of(const std::string& chain) { return fingerprint(last_certificate(chain).get()); }

void trust_only_pin(SSL_CTX* context, const std::string& pin) {
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context, verify_against_pin, const_cast<std::string*>(&pin));
}

}  // namespace quoin::inline net
