#include <gmock/gmock.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <csignal>

#include "agent/devices/ios/lan_site.h"
#include "proto/wire/certificate.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

int Verify(const PhoneAuthority& authority, X509& leaf, int purpose = X509_PURPOSE_SSL_SERVER) {
  const OpenSslPtr<X509_STORE> store(X509_STORE_new(), X509_STORE_free);
  const OpenSslPtr<X509_STORE_CTX> context(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  X509_STORE_add_cert(store.get(), &authority.certificate());
  X509_STORE_CTX_init(context.get(), store.get(), &leaf, nullptr);
  X509_STORE_CTX_set_purpose(context.get(), purpose);
  X509_verify_cert(context.get());
  return X509_STORE_CTX_get_error(context.get());
}

class PhoneAuthorityTest : public testing::Test {
 protected:
  // What a thief of the authority's key could make.
  bool IsForgeryTrusted(const PhoneAuthority& authority, const std::string& names,
                        const std::string& usage = "serverAuth",
                        int purpose = X509_PURPOSE_SSL_SERVER) {
    const Key stolen = KeyFromPem(ReadFile(folder_.path() / (authority.host() + ".pem")));
    CertificateExtensions extensions = LeafExtensions(usage);
    extensions.emplace_back(NID_subject_alt_name, names);
    const Certificate leaf = IssueCertificate("a thief", *MakeKey(), std::chrono::hours(1),
                                              extensions, &authority.certificate(), *stolen);
    return Verify(authority, *leaf, purpose) == X509_V_OK;
  }

  ScratchFolder folder_;
};

TEST_F(PhoneAuthorityTest, VouchesForItsOwnHostAndForNothingElse) {
  for (const auto& [host, own] :
       {std::pair("mini.local", "DNS:mini.local"), std::pair("192.0.2.7", "IP:192.0.2.7")}) {
    const PhoneAuthority authority(folder_.path(), host);
    EXPECT_EQ(Verify(authority, *CertificateFromPem(authority.IssueToServer())), X509_V_OK);
    EXPECT_TRUE(IsForgeryTrusted(authority, own));
    for (const std::string other :
         {"DNS:example.com", "DNS:other.local", "DNS:amini.local", "DNS:*.local", "IP:192.0.2.8",
          "IP:2001:db8::1", "email:a@example.com", "URI:https://example.com/"}) {
      EXPECT_FALSE(IsForgeryTrusted(authority, other)) << host << " " << other;
      EXPECT_FALSE(IsForgeryTrusted(authority, other + "," + own)) << host << " " << other;
    }
    EXPECT_FALSE(IsForgeryTrusted(authority, own, "clientAuth", X509_PURPOSE_SSL_CLIENT));
    EXPECT_FALSE(IsForgeryTrusted(authority, own, "emailProtection", X509_PURPOSE_SMIME_SIGN));

    const X509* root = &authority.certificate();
    EXPECT_EQ(X509_EXTENSION_get_critical(
                  X509_get_ext(root, X509_get_ext_by_NID(root, NID_name_constraints, -1))),
              1);
  }
}

TEST_F(PhoneAuthorityTest, ServerCertificateMeetsApplesRules) {
  const Certificate leaf =
      CertificateFromPem(PhoneAuthority(folder_.path(), "mini.local").IssueToServer());
  int days = 0;
  int seconds = 0;
  ASN1_TIME_diff(&days, &seconds, X509_get0_notBefore(leaf.get()), X509_get0_notAfter(leaf.get()));
  EXPECT_LT(days, 398);
  EXPECT_EQ(
      X509_check_host(leaf.get(), "mini.local", 0, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, nullptr),
      1);
  EXPECT_EQ(X509_get_extended_key_usage(leaf.get()), XKU_SSL_SERVER);
  EXPECT_EQ(X509_get_signature_nid(leaf.get()), NID_ecdsa_with_SHA256);
}

TEST_F(PhoneAuthorityTest, LastsPerHostAndKeepsItsKeyToItself) {
  const std::string profile = PhoneAuthority(folder_.path(), "mini.local").Profile();
  EXPECT_NE(PhoneAuthority(folder_.path(), "mini-2.local").Profile(), profile);
  EXPECT_EQ(PhoneAuthority(folder_.path(), "mini.local").Profile(), profile);
  EXPECT_THAT(profile, HasSubstr("com.apple.security.root"));
  EXPECT_THAT(profile, Not(HasSubstr("PRIVATE")));
  EXPECT_EQ(fs::status(folder_.path() / "mini.local.pem").permissions(), fs::perms{0600});
}

TEST_F(PhoneAuthorityTest, RefusesHostsThatWouldWidenIt) {
  for (const char* host :
       {"", "local", ".local", "*.local", "a.local,permitted;DNS:com", "../a.b"}) {
    EXPECT_THROW(PhoneAuthority(folder_.path(), host), Error) << host;
  }
}

// The whole answer. Empty unless the server listens and is one that `root` vouches for.
std::string Get(const std::string& origin, const std::string& path, X509& root,
                const std::string& host = "") {
  // As in the agent, writing to a closed connection is only an error.
  std::signal(SIGPIPE, SIG_IGN);
  const std::string address = origin.substr(origin.rfind('/') + 1);
  const OpenSslPtr<SSL_CTX> tls(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  X509_STORE_add_cert(SSL_CTX_get_cert_store(tls.get()), &root);
  SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
  const OpenSslPtr<BIO> stream(BIO_new_ssl_connect(tls.get()), BIO_free_all);
  BIO_set_conn_hostname(stream.get(), address.c_str());
  const std::string request =
      "GET " + path + " HTTP/1.0\r\nHost: " + (host.empty() ? address : host);
  if (BIO_puts(stream.get(), (request + "\r\n\r\n").c_str()) <= 0) return "";
  std::string answer;
  std::array<char, 1000> part{};
  for (int size = 0; (size = BIO_read(stream.get(), part.data(), part.size())) > 0;) {
    answer.append(part.data(), size);
  }
  return answer;
}

TEST_F(PhoneAuthorityTest, SiteListensOnlyWhileNeededAndKeepsItsOrigin) {
  const Tools tools = {.environment = {{"PADDOCK_PHONE_HOST", "127.0.0.1"}}};
  const PhoneAuthority authority = OpenPhoneAuthority(folder_.path(), tools, {});
  X509& root = authority.certificate();
  LanSite lan(folder_.path(), tools);
  std::shared_ptr<PageServer> server = lan.Open({});
  const std::string origin = server->site().origin();
  EXPECT_THAT(origin, StartsWith("https://127.0.0.1:"));

  lan.Open({}).reset();
  EXPECT_THAT(Get(origin, "/", root), HasSubstr(kFrontPageTitle));
  EXPECT_THAT(Get(origin, "/", root, "other.local"), StartsWith("HTTP/1.0 403"));
  EXPECT_EQ(Get(origin, "/", PhoneAuthority(folder_.path(), "other.local").certificate()), "");
  server.reset();
  EXPECT_EQ(Get(origin, "/", root), "");
  EXPECT_EQ(lan.Open({})->site().origin(), origin);
}

TEST_F(PhoneAuthorityTest, IdleStrangersCanHoldOnlySoManyConnections) {
  const Tools tools = {.environment = {{"PADDOCK_PHONE_HOST", "127.0.0.1"}}};
  const PhoneAuthority authority = OpenPhoneAuthority(folder_.path(), tools, {});
  LanSite lan(folder_.path(), tools);
  const std::shared_ptr<PageServer> server = lan.Open({});
  const std::string& origin = server->site().origin();
  std::vector<OpenSslPtr<BIO>> strangers;
  while (strangers.size() < 64) {
    strangers.emplace_back(BIO_new_connect(origin.substr(origin.rfind('/') + 1).c_str()),
                           BIO_free_all);
    ASSERT_EQ(BIO_do_connect(strangers.back().get()), 1);
  }
  EXPECT_EQ(Get(origin, "/", authority.certificate()), "");

  strangers.clear();
  while (server->failed_handshakes() < 64) SleepFor(std::chrono::milliseconds(5), {});
  EXPECT_THAT(Get(origin, "/", authority.certificate()), HasSubstr(kFrontPageTitle));
}

TEST_F(PhoneAuthorityTest, StrangerWhoKnowsAModelsHashGetsNoneOfIt) {
  const Tools tools = {.environment = {{"PADDOCK_PHONE_HOST", "127.0.0.1"}}};
  const PhoneAuthority authority = OpenPhoneAuthority(folder_.path(), tools, {});
  LanSite lan(folder_.path(), tools);
  const std::shared_ptr<PageServer> server = lan.Open({});
  ArtifactFolder artifacts(folder_.path() / "artifacts");
  v1::Job job;
  v1::Artifact& model = *job.mutable_page_job()->add_model_files()->mutable_file();
  model.set_name("m.gguf");
  model.set_sha256(artifacts.Add("GGUF"));
  model.set_size_bytes(4);
  const auto publication = server->site().Publish(job, artifacts, {});

  const auto get = [&](const std::string& folder) {
    return Get(server->site().origin(), folder + model.name(), authority.certificate());
  };
  EXPECT_THAT(get("/models/"), StartsWith("HTTP/1.0 404"));
  EXPECT_THAT(get("/models/" + publication->secrets.at(0) + "/"), StartsWith("HTTP/1.0 404"));
  EXPECT_THAT(get("/models/" + publication->secrets.at(1) + "/"), testing::EndsWith("GGUF"));
}

}  // namespace
}  // namespace paddock::agent
