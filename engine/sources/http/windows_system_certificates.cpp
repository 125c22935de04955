// Windows checks a server's certificate itself. Wine, and so Proton, would accept any.
#include <windows.h>

// After windows.h.
#include <wincrypt.h>

#include <string>

#include "engine/sources/http/system_certificates.h"
#include "protocol/windows_wine.h"

namespace shoal {
namespace {

std::string to_pem(const CERT_CONTEXT& certificate) {
  std::string text(size_t{certificate.cbCertEncoded} * 2 + 128, '\0');
  auto size = static_cast<DWORD>(text.size());
  const bool is_done = ::CryptBinaryToStringA(certificate.pbCertEncoded, certificate.cbCertEncoded,
                                              CRYPT_STRING_BASE64HEADER, text.data(), &size) != 0;
  return text.substr(0, is_done ? size : 0);
}

std::string read_roots() {
  if (!windows::is_wine()) return {};
  std::string roots = "\n";  // so that a system without any trusts nobody
  for (const DWORD owner : {DWORD{CERT_SYSTEM_STORE_CURRENT_USER}, DWORD{CERT_SYSTEM_STORE_LOCAL_MACHINE}}) {
    HCERTSTORE store =
        ::CertOpenStore(CERT_STORE_PROV_SYSTEM_W, 0, 0, owner | CERT_STORE_READONLY_FLAG, L"Root");
    if (store == nullptr) continue;
    for (const CERT_CONTEXT* next = nullptr;
         (next = ::CertEnumCertificatesInStore(store, next)) != nullptr;) {
      if (const std::string pem = to_pem(*next); roots.find(pem) == roots.npos) roots += pem;
    }
    ::CertCloseStore(store, 0);
  }
  return roots;
}

}  // namespace

std::string_view roots_to_check_by() {
  static const std::string roots = read_roots();
  return roots;
}

}  // namespace shoal
