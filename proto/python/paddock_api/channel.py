"""The connection to a lab."""

import grpc

from paddock.v1.enrolment_pb2 import Credentials

_OPTIONS = [
    # Only the lab's CA is trusted, and it gives this name to the coordinator alone.
    ("grpc.ssl_target_name_override", "paddock-coordinator"),
    # A raw report can be over gRPC's usual 4 MB.
    ("grpc.max_receive_message_length", 80 << 20),
    # A proxy that is set for the web is seldom a way into the lab.
    ("grpc.enable_http_proxy", 0),
    # A call on a link that has stalled fails within a minute.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # gRPC would take up to two minutes to notice that the lab is back.
    ("grpc.max_reconnect_backoff_ms", 5_000),
]


def open_channel(credentials: Credentials) -> grpc.Channel:
    tls = grpc.ssl_channel_credentials(
        root_certificates=credentials.ca_certificate.encode(),
        private_key=credentials.private_key.encode(),
        certificate_chain=credentials.certificate.encode(),
    )
    return grpc.secure_channel(credentials.address, tls, _OPTIONS)
