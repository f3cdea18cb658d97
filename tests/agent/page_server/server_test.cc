#include <gmock/gmock.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>
#include <fstream>

#include "agent/page_server/page_server.h"
#include "proto/base/random_id.h"
#include "proto/base/waiting.h"
#include "tests/support/scratch_folder.h"

namespace paddock::agent {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using Tcp = asio::ip::tcp;
using Headers = std::map<std::string, std::string>;
using WebSocket = beast::websocket::stream<Tcp::socket, /*deflateSupported=*/false>;

constexpr std::uint64_t kModelBytes = std::uint64_t{5} << 30;

struct RecordingListener final : WebSocketListener {
  void OnOpen() override { heard.Push("open"); }
  void OnMessage(std::string message) override { heard.Push(std::move(message)); }
  void OnClose(std::string reason) override { heard.Push(std::move(reason)); }
  Mailbox<std::string> heard;
};

class PageServerTest : public testing::Test {
 protected:
  PageServerTest() {
    v1::Job job;
    job.mutable_harness()->set_sha256(Sha256Hex("harness"));
    v1::Artifact& wasm = *job.mutable_harness()->add_files();
    wasm.set_name("engine.wasm");
    wasm.set_sha256(artifacts_.Add("wasm"));
    wasm.set_size_bytes(4);

    // A sparse file, so its size costs nothing.
    v1::Artifact& model = *job.mutable_page_job()->add_model_files()->mutable_file();
    model.set_name("model.gguf");
    model.set_sha256(artifacts_.Add("GGUF"));
    model.set_size_bytes(kModelBytes);
    std::filesystem::resize_file(artifacts_.PathOf(model.sha256()), kModelBytes - 4);
    std::ofstream(artifacts_.PathOf(model.sha256()), std::ios::app) << "tail";

    // Each holds its own path.
    for (const char* path : {"onnx/q4/data", "onnx/q8/data", "tag#1 50%?/modèle+.html"}) {
      v1::Artifact& file = *job.mutable_page_job()->add_model_files()->mutable_file();
      file.set_name(path);
      file.set_sha256(artifacts_.Add(path));
      file.set_size_bytes(file.name().size());
    }

    publication_ = server_.site().Publish(job, artifacts_, listener_);
  }

  Tcp::socket Connect() {
    Tcp::socket socket(context_);
    const int port = std::stoi(origin_.substr(origin_.rfind(':') + 1));
    socket.connect({asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)});
    return socket;
  }

  // All of a test's requests share one connection.
  http::response<http::string_body> Ask(const std::string& target, const Headers& headers = {},
                                        http::verb method = http::verb::get) {
    http::request<http::empty_body> request(method, target, 11);
    request.set("Host", host_);
    for (const auto& [name, value] : headers) request.set(name, value);
    http::write(connection_, request);
    http::response_parser<http::string_body> parser;
    parser.skip(method == http::verb::head);
    parser.body_limit(kModelBytes);
    http::read(connection_, buffer_, parser);
    return parser.release();
  }

  // Null if refused.
  std::unique_ptr<WebSocket> OpenSocket(const std::string& target, const std::string& origin) {
    auto socket = std::make_unique<WebSocket>(Connect());
    socket->set_option(beast::websocket::stream_base::decorator(
        [&](beast::websocket::request_type& request) { request.set("Origin", origin); }));
    beast::error_code error;
    socket->handshake(host_, target, error);
    return error ? nullptr : std::move(socket);
  }

  [[nodiscard]] std::string SocketPath() const {
    return "/job/" + publication_->page_url.substr(publication_->page_url.find('#') + 1);
  }

  // Learns it as a page does.
  v1::PageJob Greeting() {
    beast::flat_buffer greeting;
    OpenSocket(SocketPath(), origin_)->read(greeting);
    v1::PageJob job;
    EXPECT_TRUE(job.ParseFromString(beast::buffers_to_string(greeting.data())));
    return job;
  }

  [[nodiscard]] std::string PathOf(const v1::ModelLocation& model) const {
    return model.agent_url().substr(origin_.size());
  }

  ScratchFolder folder_;
  ArtifactFolder artifacts_{folder_.path() / "artifacts"};
  PageServer server_{folder_.path() / "port"};
  std::string origin_ = server_.site().origin();
  std::string host_ = origin_.substr(origin_.rfind('/') + 1);
  std::string bundle_ = "/bundles/" + Sha256Hex("harness");
  std::shared_ptr<RecordingListener> listener_ = std::make_shared<RecordingListener>();
  std::shared_ptr<const Publication> publication_;
  asio::io_context context_;
  Tcp::socket connection_ = Connect();
  beast::flat_buffer buffer_;
};

TEST_F(PageServerTest, BundleFilesAreIsolatedAndCacheable) {
  const auto response = Ask(bundle_ + "/engine.wasm");
  EXPECT_EQ(response.body(), "wasm");
  EXPECT_EQ(response["Content-Type"], "application/wasm");
  EXPECT_EQ(response["Cross-Origin-Opener-Policy"], "same-origin");
  EXPECT_EQ(response["Cross-Origin-Embedder-Policy"], "require-corp");

  const std::string tag(response["ETag"]);
  EXPECT_EQ(Ask(bundle_ + "/engine.wasm", {{"If-None-Match", tag}}).result_int(), 304);
  EXPECT_EQ(Ask(bundle_ + "/engine.wasm", {{"If-None-Match", "\"old\""}}).result_int(), 200);
}

TEST_F(PageServerTest, ModelIsReadInRangesPastFourGigabytes) {
  const std::string model = PathOf(Greeting().model_files(0));
  const auto head = Ask(model, {}, http::verb::head);
  EXPECT_EQ(head["Content-Length"], "5368709120");
  EXPECT_EQ(head["Cache-Control"], "no-store");

  const auto end = Ask(model, {{"Range", "bytes=5368709116-99999999999999999999"}});
  EXPECT_EQ(end.result_int(), 206);
  EXPECT_EQ(end["Content-Range"], "bytes 5368709116-5368709119/5368709120");
  EXPECT_EQ(end.body(), "tail");
  EXPECT_EQ(Ask(model, {{"Range", "bytes=1-2"}}).body(), "GU");
  EXPECT_EQ(Ask(model, {{"Range", "bytes=-3"}}).body(), "ail");

  const std::string several_chunks = Ask(model, {{"Range", "bytes=-3000000"}}).body();
  EXPECT_EQ(several_chunks.size(), 3000000);
  EXPECT_TRUE(several_chunks.ends_with("tail"));

  const auto beyond = Ask(model, {{"Range", "bytes=5368709120-"}});
  EXPECT_EQ(beyond.result_int(), 416);
  EXPECT_EQ(beyond["Content-Range"], "bytes */5368709120");
}

TEST_F(PageServerTest, ModelIsServedAsATreeThatNoPathLeaves) {
  const v1::PageJob job = Greeting();
  for (int file = 1; file < job.model_files_size(); ++file) {
    const auto response = Ask(PathOf(job.model_files(file)));
    EXPECT_EQ(response.body(), job.model_files(file).file().name());
    // A publisher's file must never run as a page of this origin.
    EXPECT_EQ(response["Content-Type"], "application/octet-stream");
  }

  // A library makes its own addresses from the folder's, and escapes them in its own way.
  const std::string main_file = PathOf(job.model_files(0));
  const std::string folder = main_file.substr(0, main_file.rfind('/') + 1);
  EXPECT_EQ(Ask(folder + "onnx/q8/data?download=true").body(), "onnx/q8/data");
  EXPECT_EQ(Ask(folder + "tag%231%2050%25%3f/mod%c3%a8le+.html").result_int(), 200);

  const std::string other_jobs = artifacts_.Add("another job's");
  for (const std::string& path : std::vector<std::string>{
           "", "onnx", "onnx/q4/", "data", other_jobs, "../" + other_jobs, "../port", "../../port",
           "onnx/../../port", "%2e%2e%2fport", "..%5cport", "onnx/q4/data%00",
           (folder_.path() / "port").string()}) {
    EXPECT_EQ(Ask(folder + path).result_int(), 404) << path;
  }
}

TEST_F(PageServerTest, MalformedRangeIsIgnored) {
  for (const char* range : {"bytes=2-1", "bytes=-", "bytes=0-1,2-3", "lines=0-1", "bytes=x-"}) {
    EXPECT_EQ(Ask(bundle_ + "/engine.wasm", {{"Range", range}}).result_int(), 200) << range;
  }
}

TEST_F(PageServerTest, ServesOnlyTheCurrentJobsFiles) {
  for (const std::string& target : {bundle_ + "/../../port", bundle_ + "/%2e%2e/port", bundle_,
                                    "/models/" + RandomId() + "/model.gguf"}) {
    EXPECT_EQ(Ask(target).result_int(), 404) << target;
  }
  EXPECT_EQ(Ask(bundle_ + "/engine.wasm", {}, http::verb::delete_).result_int(), 405);

  publication_.reset();
  EXPECT_EQ(Ask(bundle_ + "/engine.wasm").result_int(), 404);
}

TEST_F(PageServerTest, RefusesOtherHostsAndOrigins) {
  const std::string file = bundle_ + "/engine.wasm";
  EXPECT_EQ(Ask(file, {{"Host", "elsewhere.example"}}).result_int(), 403);
  EXPECT_EQ(Ask(file, {{"Origin", "http://elsewhere.example"}}).result_int(), 403);
  EXPECT_EQ(Ask(file, {{"Origin", origin_}}).result_int(), 200);

  EXPECT_FALSE(OpenSocket(SocketPath(), "http://elsewhere.example"));
  EXPECT_FALSE(OpenSocket(SocketPath(), ""));
  EXPECT_FALSE(server_.site().Admit(
      {.target = SocketPath(), .host = "elsewhere.example", .origin = origin_}));
  EXPECT_TRUE(OpenSocket(SocketPath(), origin_));
}

TEST_F(PageServerTest, TokenOpensOneSocket) {
  EXPECT_FALSE(OpenSocket("/job/" + RandomId(), origin_));
  auto socket = OpenSocket(SocketPath(), origin_);
  ASSERT_TRUE(socket);
  EXPECT_FALSE(OpenSocket(SocketPath(), origin_));

  socket->write(asio::buffer(std::string("event")));
  EXPECT_EQ(listener_->heard.Pop(kNever), "open");
  EXPECT_EQ(listener_->heard.Pop(kNever), "event");
  socket.reset();
  EXPECT_EQ(listener_->heard.Pop(kNever), kPlainClose);
  EXPECT_FALSE(OpenSocket(SocketPath(), origin_));
}

TEST_F(PageServerTest, PageIsCutOffForTooLongAMessage) {
  const auto socket = OpenSocket(SocketPath(), origin_);
  socket->binary(true);
  socket->auto_fragment(false);
  socket->write(asio::buffer(std::string(std::size_t{8} << 20, 'x')));
  beast::error_code cut_off;
  socket->write(asio::buffer(std::string((std::size_t{8} << 20) + 1, 'x')), cut_off);
  EXPECT_EQ(listener_->heard.Pop(kNever), "open");
  EXPECT_EQ(listener_->heard.Pop(kNever)->size(), 8 << 20);
  EXPECT_EQ(listener_->heard.Pop(kNever), "was cut off for too long a message");
}

TEST_F(PageServerTest, OriginOutlastsARestartUnlessItsPortIsTaken) {
  const std::filesystem::path port_file = folder_.path() / "port";
  const std::string moved = PageServer(port_file).site().origin();
  EXPECT_NE(moved, origin_);
  EXPECT_EQ(PageServer(port_file).site().origin(), moved);
}

TEST_F(PageServerTest, ServesWhereItsPortCannotBeNoted) {
  EXPECT_NO_THROW(PageServer(folder_.path() / "missing/port"));
}

}  // namespace
}  // namespace paddock::agent
